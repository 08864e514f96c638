package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"aether/coordsvc/store"
	"aether/coordsvc/wire"
	"aether/internal/must"
	"aether/internal/unixsock"
)

const asMain = "AETHER_TEST_AS_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asMain) == "" {
		os.Exit(m.Run())
	}
	os.Setenv("LISTEN_PID", strconv.Itoa(os.Getpid()))
	main()
}

func command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asMain+"=1")
	return cmd
}

// alone is a sender that never uses the tray.
type alone struct{ store.Sender }

func (alone) CanPay() bool { return false }
func (alone) Pay() error   { return nil }

func TestBatchSurvivesEveryWayOfExiting(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	db := must.Get(store.Migrate(dir))
	defer db.Close()
	for _, id := range []string{"a", "b"} {
		must.Succeed(db.PutRun(ctx, store.Run{ID: id, Status: wire.StatusRunning}))
	}
	client := wire.Client{Socket: filepath.Join(dir, wire.SocketName)}
	listener := must.Get(unixsock.Listen(client.Socket, 0o600))
	defer listener.Close()
	socket := must.Get(listener.File())
	defer socket.Close()

	// serve starts a service, and reads the inbox after adding a message to it.
	var first wire.InboxResult
	serve := func() *exec.Cmd {
		must.Get(db.Post(ctx, store.Letter{Kind: wire.KindMessage, From: "a", To: "b", Body: "text", Key: wire.NewID("key")}, alone{}))
		cmd := command(t, "--db", dir, "--bells", dir, "--notice", filepath.Join(dir, "notice"), "b")
		cmd.Env, cmd.ExtraFiles, cmd.Stderr = append(cmd.Env, "LISTEN_FDS=1"), []*os.File{socket}, os.Stderr
		must.Succeed(cmd.Start())
		batch := must.Get(client.Inbox(ctx, wire.InboxParams{}))
		if first.AckToken == "" {
			first = batch
		}
		if len(batch.Messages) != 1 || batch.Messages[0] != first.Messages[0] || batch.AckToken != first.AckToken {
			t.Fatalf("got %+v, want %+v", batch, first)
		}
		return cmd
	}

	killed := serve()
	must.Succeed(killed.Process.Kill())
	_ = killed.Wait()

	stopped := serve()
	must.Succeed(stopped.Process.Signal(syscall.SIGTERM))
	if err := stopped.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}

	idle := serve()
	settings := store.DefaultSettings()
	settings.IdleExit = 0
	must.Succeed(db.SetSettings(ctx, settings))
	if next := must.Get(client.Inbox(ctx, wire.InboxParams{AckToken: first.AckToken})); !next.Acked || len(next.Messages) != 2 {
		t.Errorf("after acknowledging: %+v", next)
	}
	if err := idle.Wait(); err != nil {
		t.Errorf("when idle: %v", err)
	}
}

func TestWrongInvocations(t *testing.T) {
	for args, want := range map[string]string{
		"--db d run":                      "usage:",
		"--db d --bells b --notice n run": "LISTEN_FDS",
	} {
		if out, err := command(t, strings.Fields(args)...).CombinedOutput(); err == nil || !bytes.Contains(out, []byte(want)) {
			t.Errorf("%s: got %v and %q", args, err, out)
		}
	}
}
