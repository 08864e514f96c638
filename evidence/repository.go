package evidence

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"aether/internal/durable"
	"aether/internal/git"
	"aether/internal/untrusted"
	"aether/internal/workbench"
)

// open opens the vault's repository, and makes it if need be. It is made anew
// until it has a packet, since nothing of it is synced before that.
func (v Vault) open(commit string) (*workbench.Bench, error) {
	if _, err := os.Stat(filepath.Join(v.gitDir(), refPrefix)); err != nil {
		if err := workbench.Init(v.gitDir(), commit, v.User); err != nil {
			return nil, err
		}
		if err := v.write("objects/info/alternates", git.Quote(filepath.Join(v.Store, "objects"))+"\n"); err != nil {
			return nil, err
		}
		for _, name := range []string{"config", "HEAD", "objects", ".", ".."} {
			if err := durable.Sync(filepath.Join(v.gitDir(), name)); err != nil {
				return nil, err
			}
		}
	}
	return workbench.Open(v.gitDir(), v.User, []string{v.Store})
}

func (v Vault) write(name, content string) error {
	root, err := untrusted.Open(v.gitDir())
	if err != nil {
		return err
	}
	defer root.Close()
	return root.WriteFileSync(name, []byte(content), v.User)
}

// publish names a packet's commit, once the packs' own names are on disk.
func (v Vault) publish(id, commit string) error {
	if err := durable.Sync(v.packDir()); err != nil {
		return err
	}
	return v.write(refPrefix+id, commit+"\n")
}

// forget removes a packet, or what a failed capture made of one.
func (v Vault) forget(id string) error {
	return errors.Join(os.RemoveAll(v.packetDir(id)), os.RemoveAll(filepath.Join(v.gitDir(), refPrefix, id)))
}

// Sweep removes what a crash left half written.
func (v Vault) Sweep() error {
	err := errors.Join(v.clearDebris(), durable.Sweep(v.Dir))
	entries, _ := os.ReadDir(v.packetDir(""))
	for _, entry := range entries {
		if _, missing := os.Stat(filepath.Join(v.packetDir(entry.Name()), packetFile)); errors.Is(missing, os.ErrNotExist) {
			err = errors.Join(err, v.forget(entry.Name()))
		}
	}
	return err
}

// clearDebris removes the drafts of packs that did not fit, and of writes that were cut short.
func (v Vault) clearDebris() (err error) {
	for _, name := range []string{".", "objects/info", "objects/pack", refPrefix} {
		dir := filepath.Join(v.gitDir(), name)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "tmp_") || strings.HasPrefix(entry.Name(), untrusted.DraftPrefix) {
				err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}
