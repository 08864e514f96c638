// Package daemon wires aetherd together, in its two forms: a systemd service
// (System), and a foreground process that brings its own parts (Standalone).
package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"

	"github.com/godbus/dbus/v5"

	"aether/containerd"
	"aether/coordsvc/store"
	"aether/internal/assistant"
	"aether/internal/bus"
	"aether/internal/config"
	"aether/internal/control"
	"aether/internal/member"
	"aether/internal/missions"
	"aether/internal/runs"
)

// parts are what the two forms supply in their own ways.
type parts struct {
	config     config.Config
	configPath string
	agentsDir  string
	paths      runs.Paths
	users      users
	containerd containerd.Options
	host       runs.Host
	bus        *net.UnixConn
	notices    net.PacketConn
	control    net.Listener
	authority  func(*dbus.Conn) bus.Authority
	bookmark   string // of the chronicle; empty if there is no systemd to keep informed

	// configFault is what is wrong with the files, if config is an earlier one.
	configFault error
}

// users are the two accounts that Aether has for itself.
type users struct{ run, coord member.User }

// daemon is a running aetherd.
type daemon struct {
	manager *runs.Manager
	server  *bus.Server
}

// serve starts the daemon, calls wait once it answers, and stops it when that returns.
func serve(ctx context.Context, p parts, wait func(daemon) error) error {
	database, err := openStore(p.paths.Database(), p.users.coord)
	if err != nil {
		return err
	}
	defer database.Close()
	if err := database.SetSettings(ctx, settingsOf(p.config)); err != nil {
		return err
	}
	client, err := containerd.Dial(p.containerd)
	if err != nil {
		return err
	}
	defer client.Close()
	manager, err := runs.New(runs.Options{
		Paths: p.paths, Host: p.host, Store: database, Containerd: client, RunUser: p.users.run,
		ServerProgram: program("aether-server"), CoordProgram: program("aether-coord"), NetProgram: program("aether-net"), AgentProgram: program("aether"),
		AgentsDir: p.agentsDir, ConfigPath: p.configPath, Sockets: p.config.Coordination != store.CoordinationOff,
		Policy: policyOf(p.config, p.configFault),
	})
	if err != nil {
		return err
	}
	defer manager.Close()
	board, err := missions.Open(manager)
	if err != nil {
		return err
	}
	defer board.Close()
	server, err := bus.Connect(p.bus, board, p.authority, string(p.config.Coordination))
	if err != nil {
		return err
	}
	defer server.Close()
	defer assistant.Open(manager, server.Approvals, server.Authorize, settingsOf(p.config).Requests).Close()
	go func() {
		for notice := make([]byte, 16); ; manager.Notify() {
			if _, _, err := p.notices.ReadFrom(notice); err != nil {
				return
			}
		}
	}()
	listeners := runs.Listeners{server, board}
	if p.bookmark != "" {
		story, err := openChronicle(ctx, database, p.bookmark)
		if err != nil {
			return err
		}
		observer, stopObserving := observe(manager, story)
		defer stopObserving()
		listeners = append(listeners, observer)
	}
	if err := manager.Start(listeners); err != nil {
		return err
	}
	board.Resume()
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx)) // for as long as calls are answered
	defer stopReporting()
	defer p.control.Close()
	go control.Serve(reporting, p.control, board)
	if err := server.Serve(); err != nil {
		return err
	}
	return wait(daemon{manager, server})
}

// openStore lets the coordination services write the store's files, but not the
// directory, where they could put a symlink in root's way.
func openStore(dir string, coord member.User) (*store.Store, error) {
	if err := ownDirectory(dir, 0, coord.GID, 0o750); err != nil {
		return nil, err
	}
	database, err := store.Migrate(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range store.Files(dir) {
		if err := errors.Join(os.Chown(file, 0, int(coord.GID)), os.Chmod(file, 0o660)); err != nil {
			database.Close()
			return nil, err
		}
	}
	return database, nil
}

func ownDirectory(dir string, uid, gid uint32, mode os.FileMode) error {
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	return errors.Join(os.Chown(dir, int(uid), int(gid)), os.Chmod(dir, mode))
}

// program finds one of Aether's own: beside aetherd in a build, or in libexec
// once installed.
func program(name string) string {
	self, _ := os.Executable()
	beside := filepath.Join(filepath.Dir(self), name)
	if _, err := os.Stat(beside); err == nil {
		return beside
	}
	return filepath.Join(filepath.Dir(self), "../libexec/aether", name)
}
