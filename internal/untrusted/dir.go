// Package untrusted reads and writes in directories that somebody else
// controls, and may be changing. Unlike os.Root it follows no symlink at all,
// and never blocks on a FIFO.
package untrusted

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"aether/internal/member"
)

var (
	// ErrNotRegular is returned for a directory, FIFO, socket or device.
	ErrNotRegular = errors.New("not a regular file")
	// ErrTooLarge is returned for a file over the caller's limit.
	ErrTooLarge = errors.New("file too large")
)

// Dir is an open directory. Names given to its methods are relative to it.
type Dir struct{ *os.File }

// Open opens a directory whose own path is trusted.
func Open(dir string) (Dir, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	return Dir{file}, err
}

// Gone reports whether err means that a name does not lead, without symlinks,
// to the kind of file that was asked for.
func Gone(err error) bool {
	for _, gone := range []error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENXIO, unix.ESTALE, ErrNotRegular} {
		if errors.Is(err, gone) {
			return true
		}
	}
	return false
}

// OpenFile is os.OpenFile beneath the directory.
func (d Dir) OpenFile(name string, flags int, mode fs.FileMode) (*os.File, error) {
	fd, err := unix.Openat2(int(d.Fd()), path.Clean(name), &unix.OpenHow{
		Flags:   uint64(flags | unix.O_CLOEXEC),
		Mode:    uint64(mode),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}

// Sub opens a subdirectory.
func (d Dir) Sub(name string) (Dir, error) {
	file, err := d.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	return Dir{file}, err
}

// Handle opens any kind of file, a symlink too, for its metadata only.
func (d Dir) Handle(name string) (*os.File, error) {
	return d.OpenFile(name, unix.O_PATH|unix.O_NOFOLLOW, 0)
}

// OpenRegular opens a regular file for reading.
func (d Dir) OpenRegular(name string) (*os.File, error) {
	file, err := d.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, &fs.PathError{Op: "open", Path: name, Err: ErrNotRegular}
	}
	return file, nil
}

// ReadFile reads a regular file of at most limit bytes.
func (d Dir) ReadFile(name string, limit int64) ([]byte, error) {
	file, err := d.OpenRegular(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, &fs.PathError{Op: "read", Path: name, Err: ErrTooLarge}
	}
	return data, err
}

// Readlink returns the target of a symlink.
func (d Dir) Readlink(name string) (string, error) {
	link, err := d.Handle(name)
	if err != nil {
		return "", err
	}
	defer link.Close()
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(link.Fd()), "", target)
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	return string(target[:n]), nil
}

// MkdirAll opens a subdirectory, first making what is missing of it for owner.
func (d Dir) MkdirAll(name string, owner member.User) (Dir, error) {
	current, err := d.Sub(".")
	for part := range strings.SplitSeq(path.Clean(name), "/") {
		if err != nil {
			break
		}
		parent := current
		made := unix.Mkdirat(int(parent.Fd()), part, 0o755)
		if made != nil && !errors.Is(made, unix.EEXIST) {
			err = &fs.PathError{Op: "mkdir", Path: name, Err: made}
		} else if current, err = parent.Sub(part); err == nil && made == nil {
			err = current.Chown(int(owner.UID), int(owner.GID))
		}
		parent.Close()
	}
	return current, err
}

// WriteFile atomically replaces a file, or a symlink in its place, by a new one
// that belongs to owner. It makes missing directories.
func (d Dir) WriteFile(name string, data []byte, owner member.User) error {
	return d.writeFile(name, data, 0o644, owner, noSync)
}

// WriteSecret is WriteFile for a file that only owner may read.
func (d Dir) WriteSecret(name string, data []byte, owner member.User) error {
	return d.writeFile(name, data, 0o600, owner, noSync)
}

// DraftPrefix begins the name that a file has until it is whole. Only a crash leaves one.
const DraftPrefix = ".aether-"

func noSync(*os.File) error { return nil }

// WriteFileSync is WriteFile for contents that must not be lost in a crash.
func (d Dir) WriteFileSync(name string, data []byte, owner member.User) error {
	return d.writeFile(name, data, 0o644, owner, (*os.File).Sync)
}

func (d Dir) writeFile(name string, data []byte, mode fs.FileMode, owner member.User, sync func(*os.File) error) error {
	parent, err := d.MkdirAll(path.Dir(name), owner)
	if err != nil {
		return err
	}
	defer parent.Close()
	temporary := DraftPrefix + rand.Text()
	file, err := parent.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Chown(int(owner.UID), int(owner.GID)), sync(file), file.Close())
	if err == nil {
		err = unix.Renameat(int(parent.Fd()), temporary, int(parent.Fd()), path.Base(name))
	}
	if err != nil {
		_ = unix.Unlinkat(int(parent.Fd()), temporary, 0)
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return sync(parent.File)
}
