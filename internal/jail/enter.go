package jail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"aether/internal/mountfs"
)

// Every host has this directory. The new root is assembled over it, once all
// that is needed from the host has been taken.
const assembly = "/dev"

// enter moves the calling thread into a new root.
func enter(binds []Bind) error {
	if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_FS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	links, directories := mountfs.SystemPaths()
	system := []Bind{{Source: "/dev/null", Target: "/dev/null"}, {Source: "/dev/urandom", Target: "/dev/urandom"}}
	for _, dir := range append(directories, "/usr") {
		system = append(system, Bind{Source: dir, Target: dir})
	}
	binds = slices.Concat(system, binds)

	trees := make([]*os.File, len(binds))
	for i, bind := range binds {
		if bind.Memory > 0 {
			continue
		}
		var attributes uint64 = unix.MOUNT_ATTR_NOSUID
		if !bind.Writable {
			attributes |= unix.MOUNT_ATTR_RDONLY
		}
		tree, err := mountfs.Clone(unix.AT_FDCWD, bind.Source, attributes)
		if err != nil {
			return fmt.Errorf("%s: %w", bind.Source, err)
		}
		defer tree.Close()
		trees[i] = tree
	}

	if err := unix.Mount("jail", assembly, "tmpfs", unix.MS_NOSUID, "mode=0755,size=1m"); err != nil {
		return os.NewSyscallError("mount", err)
	}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(assembly, link)); err != nil {
			return err
		}
	}
	for i, bind := range binds {
		var err error
		if target := filepath.Join(assembly, bind.Target); bind.Memory > 0 {
			err = mountMemory(target, bind.Memory)
		} else {
			err = mountfs.Attach(trees[i], target)
		}
		if err != nil {
			return err
		}
	}
	if err := unix.Chdir(assembly); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

func mountMemory(target string, bytes int) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	return os.NewSyscallError("mount", unix.Mount("jail", target, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprint("size=", bytes)))
}
