package containerd

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aether/internal/fault"
	"aether/internal/member"
)

// Mount shows a host file or directory in a container.
type Mount struct {
	Source   string `json:"source"`
	Target   string `json:"target"`
	ReadOnly bool   `json:"read_only,omitempty"`
	alone    bool   // without what is mounted beneath Source
}

// ParseMount reads SRC:DST, SRC:DST:ro or SRC:DST:rw, with absolute paths.
func ParseMount(text string) (Mount, error) {
	fields := strings.Split(text, ":")
	if len(fields) == 2 {
		fields = append(fields, "rw")
	}
	if len(fields) != 3 || (fields[2] != "ro" && fields[2] != "rw") || strings.ContainsRune(text, 0) {
		return Mount{}, fault.Invalid.Errorf("cannot read the mount %q; write it as SRC:DST or SRC:DST:ro", text)
	}
	if !path.IsAbs(fields[0]) || !path.IsAbs(fields[1]) {
		return Mount{}, fault.Invalid.Errorf("the paths of the mount %q must be absolute", text)
	}
	return Mount{Source: fields[0], Target: fields[1], ReadOnly: fields[2] == "ro"}, nil
}

// kernelPaths are mounted by the runtime, in every container.
var kernelPaths = []string{"/proc", "/sys", "/dev"}

// placed is a mount and where its target really is.
type placed struct {
	Mount
	resolved string
	steps    []string
}

// enters reports whether the way to the target leads into another mount.
func (p placed) enters(other placed) bool {
	return slices.ContainsFunc(p.steps, func(step string) bool { return within(step, other.resolved) })
}

// Check refuses what Place would, but changes nothing and needs no sources.
func (r Rootfs) Check(own, callers []Mount) error {
	tree, err := openTree(r.Path())
	if err != nil {
		return err
	}
	defer tree.Close()
	_, err = tree.plan(own, callers)
	return err
}

// Place decides where each mount goes in a mounted root file system, and makes
// the mount points. Own mounts are Aether's; it refuses a caller's that would
// shadow one. The mounts that it returns have targets with no symlink in them,
// and none inside another, so the runtime has nothing left to resolve or create.
func (r Rootfs) Place(user member.User, own, callers []Mount) ([]Mount, error) {
	tree, err := openTree(r.Path())
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	mounts, err := tree.plan(own, callers)
	if err != nil {
		return nil, err
	}
	home, _, err := tree.resolve(Home(user))
	if err != nil {
		return nil, err
	}
	for _, mount := range mounts {
		owner := root
		if within(mount.Target, home) {
			owner = user
		}
		if err := tree.makeMountPoint(mount, owner); err != nil {
			return nil, fault.Invalid.Errorf("cannot mount on %s (%w); choose another place", mount.Target, err)
		}
	}
	if r.image == HostImage {
		mounts = append(mounts, r.livePackages(mounts)...)
	}
	return mounts, nil
}

func (t tree) plan(own, callers []Mount) ([]Mount, error) {
	var all []placed
	for _, dir := range kernelPaths {
		all = append(all, placed{Mount: Mount{Target: dir}})
	}
	for _, mount := range slices.Concat(own, callers) {
		all = append(all, placed{Mount: mount})
	}
	firstCaller := len(all) - len(callers)
	for i := range all {
		mount := &all[i]
		var err error
		if mount.resolved, mount.steps, err = t.resolve(mount.Target); err != nil {
			return nil, fault.Invalid.Errorf("cannot mount on %s: %w", mount.Target, err)
		}
		if i < len(kernelPaths) && mount.resolved != mount.Target {
			return nil, fault.Invalid.Errorf("the image cannot be used: its %s is a symlink", mount.Target)
		}
		for j, earlier := range all[:i] {
			// After a symlink, ".." leads somewhere else than it seems to. Neither
			// reading may reach a reserved path.
			seeming := path.Clean(mount.Target)
			if !mount.enters(earlier) && !earlier.enters(*mount) && !within(seeming, earlier.Target) && !within(earlier.Target, seeming) {
				continue
			}
			switch {
			case i < firstCaller:
				return nil, fault.Invalid.Errorf("the image cannot be used: a symlink in it puts %s and %s inside each other", mount.Target, earlier.Target)
			case j < firstCaller:
				return nil, fault.Invalid.Errorf("a mount on %s would shadow %s, which is reserved; choose another place, such as /mnt/data", mount.Target, earlier.Target)
			default:
				return nil, fault.Invalid.Errorf("the mounts on %s and %s are inside each other, where a symlink could lead one to a reserved path; put them side by side", earlier.Target, mount.Target)
			}
		}
	}
	var mounts []Mount
	for _, mount := range all[len(kernelPaths):] {
		mounts = append(mounts, Mount{Source: mount.Source, Target: mount.resolved, ReadOnly: mount.ReadOnly})
	}
	return mounts, nil
}

// makeMountPoint also touches it, which copies it and the directories above it
// into the run's own layer, where nothing on the host can replace them.
func (t tree) makeMountPoint(mount Mount, owner member.User) error {
	info, err := os.Stat(mount.Source)
	if err != nil {
		return err
	}
	name := "." + mount.Target
	if info.IsDir() {
		dir, err := t.MkdirAll(name, owner)
		if err != nil {
			return err
		}
		return errors.Join(unix.Futimes(int(dir.Fd()), nil), dir.Close())
	}
	if err := t.WriteFile(name, nil, owner); err != nil {
		return fmt.Errorf("a file cannot go there: %w", err)
	}
	return nil
}

// String is the inverse of ParseMount.
func (m Mount) String() string {
	if m.ReadOnly {
		return m.Source + ":" + m.Target + ":ro"
	}
	return m.Source + ":" + m.Target
}
