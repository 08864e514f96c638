package daemon

import (
	"os"
	"testing"
	"time"

	"aether/internal/must"
)

func TestLockIsAwaitedOnlyBriefly(t *testing.T) {
	dir := t.TempDir()
	first, second := must.Get(os.Open(dir)), must.Get(os.Open(dir))
	defer second.Close()
	if !lockSoon(first) || lockSoon(second) {
		t.Fatal("only the first should have the lock")
	}
	time.AfterFunc(20*time.Millisecond, func() { first.Close() })
	if !lockSoon(second) {
		t.Error("a lock that was about to be released was not awaited")
	}
}
