package wire

import (
	"bytes"
	"context"
	"encoding/json"
)

// Raw calls a method and returns its result as the service encoded it, for a
// caller that only passes it on. Fields that this build does not know survive.
func (c Client) Raw(ctx context.Context, method string, params Params) (json.RawMessage, error) {
	timeout := max(callTimeout, assistantTimeout(method))
	switch params := params.(type) {
	case InboxParams:
		timeout = timeoutAfter(params.Wait())
	case ReportParams:
		timeout = reportTimeout
	}
	return call[json.RawMessage](ctx, c, method, params, timeout)
}

// bareResult cuts the result out of a success as our services write it, or else returns
// nil. A decoder would go through a full inbox twice, only to find where it ends.
func bareResult(line []byte) json.RawMessage {
	rest, opened := bytes.CutPrefix(line, []byte(`{"jsonrpc":"2.0","id":1,"result":`))
	if result, closed := bytes.CutSuffix(rest, []byte("}\n")); opened && closed {
		return result
	}
	return nil
}
