package bus

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"aether/internal/api"
	"aether/internal/must"
)

func replyOf(body ...any) *dbus.Message {
	return &dbus.Message{Type: dbus.TypeMethodReply, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldReplySerial: dbus.MakeVariant(uint32(1)), dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf(body...))}}
}

func TestWireSizeIsNearTheRealOne(t *testing.T) {
	text := strings.Repeat("x", 10_000)
	for _, value := range []any{text, []byte(text), make([]api.Event, 100),
		slices.Repeat([]api.Dictionary{api.Encode(api.Run{Command: []string{text[:1000]}})}, 10)} {
		var encoded bytes.Buffer
		must.Pass(t, replyOf(value).EncodeTo(&encoded, binary.LittleEndian))
		if size := wireSize(reflect.ValueOf(value)); size < encoded.Len()*9/10 || size > 2*encoded.Len() {
			t.Errorf("%T takes %d bytes, not %d", value, encoded.Len(), size)
		}
	}
}

func TestErrorsCannotPileUpEither(t *testing.T) {
	deaf := new(peer)
	l := ledger{peers: map[*peer]*debt{deaf: {bytes: maxUnread}}}
	for i := range maxRefusals + 2 {
		reply := replyOf(uint32(1))
		if l.refuse(deaf, reply); (reply.IsValid() == nil) != (i < maxRefusals) {
			t.Fatalf("refusal %d: %v", i, reply.IsValid())
		}
	}
}
