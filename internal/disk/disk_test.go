package disk

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"aether/internal/fault"
	"aether/internal/must"
)

func TestOnlyATreesOwnBlocksCountAndOnlyOnce(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	data := make([]byte, 1<<20)
	must.Get(rand.Read(data))
	in := func(name string) string { return filepath.Join(dir, name) }
	must.Pass(t, errors.Join(os.MkdirAll(in("a/b"), 0o700), os.WriteFile(in("a/b/file"), data, 0o600), os.Link(in("a/b/file"), in("again")),
		os.WriteFile(filepath.Join(outside, "file"), data, 0o600), os.Symlink(outside, in("link")), syscall.Mkfifo(in("fifo"), 0o600),
		os.WriteFile(in("sparse"), nil, 0o600), os.Truncate(in("sparse"), 1<<30)))
	var usage Tally
	usage.Add(t.Context(), dir)
	usage.Add(t.Context(), in("missing"))
	if usage.Bytes < 1<<20 || usage.Bytes >= 2<<20 || usage.Files != 8 {
		t.Errorf("got %+v", usage)
	}
}

func TestRoom(t *testing.T) {
	must.Pass(t, CheckRoom(t.TempDir(), 1))
	if err := CheckRoom(t.TempDir(), 1<<61); !errors.Is(err, fault.Unavailable) {
		t.Errorf("got %v", err)
	}
}
