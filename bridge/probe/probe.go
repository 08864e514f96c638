// Package probe is what aether doctor runs in a throwaway container. It looks
// at the network and the coordination socket as an agent would find them, and
// sends nothing beyond the host but to the URLs that it is given.
package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"aether/coordsvc/wire"
)

// Argument makes aether the probe. It is not aether-server, which every hook
// starts, and which an HTTP client would slow.
const Argument = "--probe-for-doctor"

// Patience is how long one attempt may take. They are all made at once.
const Patience = 10 * time.Second

// Request says what to try.
type Request struct {
	// Closed is an address at which the network helper itself refuses connections.
	Closed       string
	Coordination bool
	Reach        []string
}

// Result is how one attempt went.
type Result struct {
	Coordination  bool // or else it tried the network
	Detail, Error string
}

// Main answers a Request, which is JSON, with a list of Result.
func Main(request string, out io.Writer) error {
	var r Request
	if err := json.Unmarshal([]byte(request), &r); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	attempts := []func() Result{func() Result { return Helper(ctx, r.Closed) }}
	if r.Coordination {
		attempts = append(attempts, func() Result { return coordination(ctx) })
	}
	for _, address := range r.Reach {
		attempts = append(attempts, func() Result { return reach(ctx, address) })
	}
	results := make([]Result, len(attempts))
	var trying sync.WaitGroup
	for i, attempt := range attempts {
		trying.Go(func() { results[i] = attempt() })
	}
	trying.Wait()
	return json.NewEncoder(out).Encode(results)
}

// Helper takes a refusal as proof that a packet went through the interface to
// aether-net, and that its answer came back.
func Helper(ctx context.Context, closed string) Result {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", closed)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return Result{Detail: "a run's packets reach aether-net, and are answered"}
	} else if err == nil {
		err = errors.Join(errors.New("a closed port is open"), conn.Close())
	}
	return Result{Error: fmt.Sprintf("aether-net does not answer a run's packets (%v); reinstall Aether, or use --network host", err)}
}

// coordination expects to be unknown: only the database can have said so.
func coordination(ctx context.Context) Result {
	_, err := wire.Client{Socket: wire.SocketPath}.Status(ctx)
	if refusal, ok := errors.AsType[*wire.Error](err); err == nil || ok && refusal.Code == wire.CodeNotFound {
		return Result{Coordination: true, Detail: "a run's service starts, and reads the database"}
	}
	return Result{Coordination: true, Error: fmt.Sprintf("a run's coordination service does not answer (%v); see its log: journalctl -u 'aether-coord@*'", err)}
}
