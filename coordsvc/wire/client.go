package wire

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"aether/internal/unixsock"
)

const (
	callTimeout   = 30 * time.Second
	waitMargin    = 3 * time.Second
	reportTimeout = 2*time.Minute + waitMargin // the capture of evidence may take that long

	// A full batch in which every byte needs a six-byte escape takes 2.5 MB.
	maxResponseBytes = 8 << 20
)

// Client calls the service behind one socket. It dials for each call, so it
// holds no state and is safe for concurrent use.
//
// Every error is an [*Error]. A failure on the way is [CodeUnavailable], and
// then the call may or may not have taken effect: repeat it with the same key.
type Client struct {
	Socket string
	// Assistant says that it is an assistant's socket, which aetherd serves.
	Assistant bool
}

// Status calls coord.status.
func (c Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, MethodStatus, NoParams{}, callTimeout)
}

// Send calls coord.send.
func (c Client) Send(ctx context.Context, params SendParams) (SendResult, error) {
	return call[SendResult](ctx, c, MethodSend, params, callTimeout)
}

// Ask calls coord.ask.
func (c Client) Ask(ctx context.Context, params SendParams) (AskResult, error) {
	return call[AskResult](ctx, c, MethodAsk, params, callTimeout)
}

// Reply calls coord.reply.
func (c Client) Reply(ctx context.Context, params ReplyParams) (ReplyResult, error) {
	return call[ReplyResult](ctx, c, MethodReply, params, callTimeout)
}

// Inbox calls coord.inbox.
func (c Client) Inbox(ctx context.Context, params InboxParams) (InboxResult, error) {
	return call[InboxResult](ctx, c, MethodInbox, params, timeoutAfter(params.Wait()))
}

// HookStatus calls coord.hook.status with parameters.
func (c Client) HookStatus(ctx context.Context, params HookStatusParams) (HookStatus, error) {
	return call[HookStatus](ctx, c, MethodHookStatus, params, timeoutAfter(params.Wait()))
}

func timeoutAfter(wait time.Duration) time.Duration {
	if wait > 0 {
		return wait + waitMargin
	}
	return callTimeout
}

// Report calls coord.report.
func (c Client) Report(ctx context.Context, params ReportParams) (ReportResult, error) {
	return call[ReportResult](ctx, c, MethodReport, params, reportTimeout)
}

// RunReport calls run.report.
func (c Client) RunReport(ctx context.Context, params RunReportParams) error {
	_, err := call[struct{}](ctx, c, MethodRunReport, params, callTimeout)
	return err
}

type outgoingRequest struct {
	JSONRPC string `json:"jsonrpc"`
	ID      int    `json:"id"`
	Method  string `json:"method"`
	Params  Params `json:"params"`
}

func call[R any](ctx context.Context, c Client, method string, params Params, timeout time.Duration) (R, error) {
	var none R
	if err := params.Validate(); err != nil {
		return none, AsError(err).In(method)
	}
	result, err := roundTrip[R](ctx, c, method, params, timeout)
	if err == nil {
		return result, nil
	}
	if refusal, answered := errors.AsType[*Error](err); answered {
		return none, refusal.In(method)
	}
	return none, Errorf(CodeUnavailable, "%s", c.explain(cmp.Or(ctx.Err(), err), timeout)).In(method)
}

var errNotAResponse = errors.New("the answer is not a " + Version + " response")

// roundTrip makes one call. An [*Error] is the server's answer, without the
// method that began its message; any other error means that there was no answer.
func roundTrip[R any](ctx context.Context, c Client, method string, params Params, timeout time.Duration) (result R, err error) {
	line, err := c.exchange(ctx, outgoingRequest{jsonRPCVersion, 1, method, params}, timeout)
	if err != nil {
		return result, err
	}
	if raw, wanted := any(&result).(*json.RawMessage); wanted {
		if *raw = bareResult(line); *raw != nil {
			return result, nil
		}
	}
	var response struct {
		Result *R     `json:"result"`
		Error  *Error `json:"error"`
	}
	if err := json.Unmarshal(line, &response); err != nil || response.Result == nil && response.Error == nil {
		return result, errNotAResponse
	}
	if refusal := response.Error; refusal != nil {
		// A server refuses some connections before it has read the method.
		refusal.Message = strings.TrimPrefix(strings.TrimPrefix(refusal.Message, unreadMethod+": "), method+": ")
		return result, refusal
	}
	return *response.Result, nil
}

func (c Client) exchange(ctx context.Context, request outgoingRequest, timeout time.Duration) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	conn, err := unixsock.Dial(c.Socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	// A service that refuses the connection says why and closes it, perhaps
	// before we write. Its reason is worth more than our broken pipe.
	writeErr := WriteLine(conn, request)
	// Unlike a request, an answer must have its line ending, which shows that it is whole.
	line, err := bufio.NewReaderSize(io.LimitReader(conn, maxResponseBytes), 32<<10).ReadBytes('\n')
	if err != nil {
		return nil, cmp.Or(writeErr, err)
	}
	return line, nil
}

func (c Client) explain(err error, timeout time.Duration) string {
	switch {
	case c.Assistant && errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("there is no socket at %s: only the container of aether assistant has one", c.Socket)
	case c.Assistant:
		return fmt.Sprintf("no answer from aetherd: %v; a call that was approved may have been done, so look before you repeat it", err)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("there is no socket at %s: this is not an Aether run, or coordination is off", c.Socket)
	case errors.Is(err, errNotAResponse):
		return fmt.Sprintf("the answer from %s is not a %s response", c.Socket, Version)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Sprintf("the coordination service did not answer within %v; try again", timeout)
	case errors.Is(err, io.EOF):
		return "the coordination service closed the connection without an answer; try again"
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("the call was abandoned: %v", err)
	default:
		return fmt.Sprintf("cannot reach the coordination service: %v; try again", err)
	}
}
