package disk

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Each level of a walk holds a descriptor.
const maxDepth = 256

// Usage is what some trees take.
type Usage struct{ Bytes, Files int64 }

// A Tally adds up trees.
type Tally struct {
	Usage
	// Changed is the part of it in files that were made or changed after Since.
	Changed Usage
	Since   time.Time
}

// Add counts the blocks of the tree at dir, as far as it gets before ctx ends.
// A run may be changing the tree, so it follows no symlink and passes over what
// it cannot read. It does not enter mounts.
func (t *Tally) Add(ctx context.Context, dir string) {
	var top unix.Stat_t
	if unix.Lstat(dir, &top) == nil {
		t.add(ctx, unix.AT_FDCWD, dir, &top, 0)
	}
}

func (t *Tally) add(ctx context.Context, parent int, name string, top *unix.Stat_t, depth int) {
	var info unix.Stat_t
	if unix.Fstatat(parent, name, &info, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return
	}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR {
		t.count(&info, info.Blocks*512/max(1, int64(info.Nlink))) // each hard link has its share
		return
	}
	if info.Dev != top.Dev || depth > maxDepth {
		t.count(&info, 0)
		return
	}
	t.count(&info, info.Blocks*512)
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	for err == nil && ctx.Err() == nil {
		var names []string
		names, err = dir.Readdirnames(1024)
		for _, name := range names {
			t.add(ctx, fd, name, top, depth+1)
		}
	}
}

func (t *Tally) count(info *unix.Stat_t, bytes int64) {
	t.Usage = Usage{t.Bytes + bytes, t.Files + 1}
	if time.Unix(info.Ctim.Unix()).After(t.Since) { // a run can set the other times, but not this one
		t.Changed = Usage{t.Changed.Bytes + bytes, t.Changed.Files + 1}
	}
}
