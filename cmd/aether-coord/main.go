// Command aether-coord is the coordination service of one run. systemd, or
// aetherd in standalone mode, starts it with the run's socket when a client
// connects. It exits when idle.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/activation"
	notify "github.com/coreos/go-systemd/v22/daemon"

	"aether/coordsvc"
	"aether/internal/buildinfo"
	"aether/internal/journal"
)

const usage = "usage: aether-coord --db DIR --bells DIR --notice PATH --control PATH RUN_ID"

func main() {
	var config coordsvc.Config
	flag.StringVar(&config.DBDir, "db", "", "`directory` of the database")
	flag.StringVar(&config.Bells, "bells", "", "`directory` in which the services wake one another")
	flag.StringVar(&config.Notice, "notice", "", "`socket` on which aetherd hears of new events")
	flag.StringVar(&config.Control, "control", "", "`socket` on which aetherd takes reports; without it they fail")
	version := flag.Bool("version", false, "print the version")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if *version {
		fmt.Println("aether-coord", buildinfo.Version)
		return
	}
	if flag.NArg() != 1 || config.DBDir == "" || config.Bells == "" || config.Notice == "" {
		flag.Usage()
		os.Exit(2)
	}
	config.RunID = flag.Arg(0)
	config.Log = log.New(os.Stderr, "aether-coord "+config.RunID+": ", 0)
	if handler, journaled := journal.Handler("aether-coord"); journaled {
		config.Log = slog.NewLogLogger(handler.WithAttrs([]slog.Attr{slog.String("run", config.RunID)}), slog.LevelError)
	}

	// A host may run hundreds of these, each for a single agent.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(25)

	if err := serve(config); err != nil {
		tellSystemd("STATUS=Failed: " + strings.ReplaceAll(err.Error(), "\n", " "))
		config.Log.Fatal(err)
	}
}

// tellSystemd does nothing in a service that systemd did not start.
func tellSystemd(state string) { _, _ = notify.SdNotify(false, state) }

func serve(config coordsvc.Config) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	listeners, err := activation.Listeners()
	if err != nil {
		return fmt.Errorf("cannot take over the socket: %w", err)
	}
	if len(listeners) == 1 {
		if listener, ok := listeners[0].(*net.UnixListener); ok {
			tellSystemd(notify.SdNotifyReady + "\nSTATUS=Serving run " + config.RunID + " until it is idle")
			return coordsvc.Serve(ctx, listener, config)
		}
	}
	return fmt.Errorf("LISTEN_FDS must pass this process one Unix stream socket; start aether-coord@%s.socket instead", config.RunID)
}
