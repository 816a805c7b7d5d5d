package anthropic

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"topo/internal/agent"
	"topo/internal/model/wire"
)

// request is all of one but its messages.
type request struct {
	Model      string  `json:"model"`
	MaxTokens  int64   `json:"max_tokens"`
	Stream     bool    `json:"stream"`
	System     []block `json:"system,omitempty"`
	Tools      []tool  `json:"tools,omitempty"`
	ToolChoice *kind   `json:"tool_choice,omitempty"`
}

type kind struct {
	Type string `json:"type"`
}

type tool struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
}

type message struct {
	Role agent.Role `json:"role"`
	// Content holds a *block, or the json.RawMessage of one that goes back as it came.
	Content []any `json:"content"`
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Citations    json.RawMessage `json:"citations,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      string          `json:"content,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	CacheControl *kind           `json:"cache_control,omitempty"`
}

// nativeKey digests what the service binds a thinking block to, besides the messages before it.
func (c *Client) nativeKey(req *agent.Request) string {
	fields := []string{c.endpoint.URL, c.endpoint.Model, req.System, strconv.FormatBool(req.WebSearch)}
	for _, spec := range req.Tools {
		fields = append(fields, spec.Name, spec.Description, string(spec.Schema))
	}
	return wire.Key("anthropic", fields...)
}

func (c *Client) encode(req *agent.Request, maxTokens int64, key string, withNative bool) ([]byte, error) {
	body := request{Model: c.endpoint.Model, MaxTokens: maxTokens, Stream: true}
	cache := &kind{"ephemeral"}
	if strings.TrimSpace(req.System) != "" {
		body.System = []block{{Type: "text", Text: req.System, CacheControl: cache}}
	}
	for _, spec := range req.Tools {
		body.Tools = append(body.Tools, tool{Name: spec.Name, Description: spec.Description, InputSchema: wire.Schema(spec.Schema)})
	}
	if req.WebSearch {
		body.Tools = append(body.Tools, tool{Type: "web_search_20250305", Name: "web_search"})
	}
	if body.Tools == nil && slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return len(m.Calls) > 0 }) {
		// Some hosts of this API refuse earlier calls in a request without tools.
		body.Tools, body.ToolChoice = []tool{{Name: "none", InputSchema: wire.Schema(nil)}}, &kind{"none"}
	}

	// Signed blocks stay valid only in an unbroken run that reaches the present.
	stale := len(req.Messages)
	for withNative && stale > 0 && (req.Messages[stale-1].Native == nil || req.Messages[stale-1].Native.Key == key) {
		stale--
	}
	messages := req.Messages
	if last := len(messages) - 1; messages[last].Role == agent.Assistant && (last < stale || messages[last].Native == nil) {
		// A paused turn that lost its search cannot be taken up, and current models allow no prefill.
		messages = append(slices.Clip(messages), agent.Message{Role: agent.User, Text: "Go on."})
	}

	// One mark writes the dialogue so far, and one finds what the call before wrote.
	// A lone question with no tools is rarely sent twice, and writing costs extra.
	firstMark := len(messages)
	for marks := 0; marks < 2 && firstMark > 0 && (len(messages) > 1 || body.Tools != nil); {
		if firstMark--; messages[firstMark].Role == agent.User {
			marks++
		}
	}
	out := wire.NewBody(&body, "messages", messages)
	for i := range messages {
		m, marked := &messages[i], i >= firstMark && messages[i].Role == agent.User
		if !marked && out.AddPlain(m) {
			continue
		}
		ownKey := key
		if i < stale {
			ownKey = ""
		}
		if content := encodeContent(*m, ownKey); content != nil {
			if last, ok := content[len(content)-1].(*block); ok && marked {
				last.CacheControl = cache
			}
			out.Add(&message{m.Role, content})
		}
	}
	return out.Close()
}

func encodeContent(m agent.Message, key string) (content []any) {
	for _, result := range m.Results {
		content = append(content, &block{Type: "tool_result", ToolUseID: wire.Name(result.CallID), Content: result.Text, IsError: result.IsError})
	}
	for _, part := range wire.Split(key, m) {
		switch {
		case part.IsCall:
			call := part.Call
			content = append(content, &block{Type: "tool_use", ID: wire.Name(call.ID), Name: wire.Name(call.Name), Input: json.RawMessage(wire.Arguments(call))})
		case strings.TrimSpace(part.Text) != "":
			content = append(content, &block{Type: "text", Text: part.Text, Citations: part.Opaque})
		case part.Text == "" && part.Opaque != nil:
			content = append(content, part.Opaque)
		}
	}
	return content
}
