package evidence

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aether/internal/durable"
	"aether/internal/git"
)

// Each capture adds packs, and Git opens them all. A pack that has outgrown
// smallPack is left alone, which bounds the work of a merge.
const maxSmallPacks, smallPack = 32, 2 << 20

func (v Vault) packDir() string { return filepath.Join(v.gitDir(), "objects/pack") }

// MergeSmallPacks makes one of them, once there are many. Base is the run's base commit.
func (v Vault) MergeSmallPacks(ctx context.Context, base string) error {
	entries, err := os.ReadDir(v.packDir())
	var small []string
	for _, entry := range entries {
		if name, isIndex := strings.CutSuffix(entry.Name(), ".idx"); isIndex {
			if info, err := os.Stat(filepath.Join(v.packDir(), name+".pack")); err == nil && info.Size() < smallPack {
				small = append(small, info.Name())
			}
		}
	}
	if len(small) <= maxSmallPacks {
		return err
	}
	return v.repack(ctx, base, func(pack string) bool { return slices.Contains(small, pack) }, small, "--stdin-packs")
}

// repack has pack-objects make a pack of its input, and once that is on disk removes those that it replaces.
func (v Vault) repack(ctx context.Context, base string, replaces func(pack string) bool, input []string, options ...string) error {
	vault, err := v.open(base)
	if err != nil {
		return err
	}
	defer vault.Close()
	command := slices.Concat([]string{"pack-objects", "-q"}, options, []string{filepath.Join(v.packDir(), "pack")})
	hash, err := vault.Set("core.fsync", "all").Feed(ctx, git.Lines(input), command...)
	if err := errors.Join(err, durable.Sync(v.packDir())); err != nil {
		return errors.Join(err, v.clearDebris())
	}
	entries, err := os.ReadDir(v.packDir())
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry.Name(), "."); name != "pack-"+hash && replaces(name+".pack") {
			err = errors.Join(err, os.Remove(filepath.Join(v.packDir(), entry.Name())))
		}
	}
	return err
}
