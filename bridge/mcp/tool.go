package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"aether/coordsvc/wire"
)

// Tool is an entry of tools/list, and the code behind it.
type Tool struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	InputSchema Schema      `json:"inputSchema"`
	Annotations Annotations `json:"annotations"`
	Call        Handler     `json:"-"`
}

// Annotations tell a client which calls need its user's approval. None is left
// out, since a client assumes the worst of a missing one.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// Handler carries out a call, beside any others, and responds at most once. Its
// context ends when the client cancels the call, even after it has returned.
type Handler func(ctx context.Context, arguments json.RawMessage, respond Respond)

// Respond gives the client a compact JSON object, or else an error. It reports whether
// all of that has reached the stream.
type Respond func(result json.RawMessage, err error) (written bool)

// Schema is as much of JSON Schema as our tools need.
type Schema struct {
	Type                 string            `json:"type"`
	Description          string            `json:"description,omitempty"`
	Enum                 []string          `json:"enum,omitempty"`
	Minimum              *int              `json:"minimum,omitempty"`
	Maximum              int               `json:"maximum,omitempty"`
	MinLength            int               `json:"minLength,omitempty"`
	Items                *Schema           `json:"items,omitempty"`
	MaxItems             int               `json:"maxItems,omitempty"`
	Properties           map[string]Schema `json:"properties,omitzero"`
	Required             []string          `json:"required,omitempty"`
	AdditionalProperties *bool             `json:"additionalProperties,omitempty"`
}

// object takes these properties and no others.
func object(properties map[string]Schema, required ...string) Schema {
	return Schema{Type: "object", Properties: properties, Required: required, AdditionalProperties: new(false)}
}

func nonEmpty(description string) Schema {
	return Schema{Type: "string", Description: description, MinLength: 1}
}

func oneOf(description string, values ...string) Schema {
	return Schema{Type: "string", Description: description, Enum: values}
}

// writeToolResult gives result as structured content, and again as text for the
// clients that show a model only that. The line is put together here because an
// encoder would check all of result once more.
func writeToolResult(w io.Writer, id, result json.RawMessage) error {
	var line bytes.Buffer
	line.Grow(len(result)*9/4 + 256)
	fmt.Fprintf(&line, `{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"`, []byte(id))
	_, _ = asString.WriteString(&line, string(result))
	line.WriteString(`"}],"structuredContent":`)
	line.Write(result)
	line.WriteString("}}\n")
	_, err := line.WriteTo(w)
	return err
}

// Compact JSON has nothing else that a JSON string must escape.
var asString = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func toolFailure(err error) any {
	failure := wire.AsError(err)
	return map[string]any{
		"isError": true,
		"content": []map[string]string{{"type": "text", "text": failure.Message}},
		"_meta":   map[string]wire.Code{"aether/error_code": failure.Code},
	}
}
