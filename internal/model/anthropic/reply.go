package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"topo/internal/agent"
	"topo/internal/model/wire"
)

// usage is cumulative: each event overwrites the counts that it has.
type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	ServerTool struct {
		Searches int64 `json:"web_search_requests"`
	} `json:"server_tool_use"`
}

func (u usage) total() agent.Usage {
	return agent.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Searches: u.ServerTool.Searches}
}

type event struct {
	Index   int             `json:"index"`
	Block   json.RawMessage `json:"content_block"`
	Usage   *usage          `json:"usage"`
	Message struct {
		Usage *usage `json:"usage"`
	} `json:"message"`
	Delta struct {
		Text        string          `json:"text"`
		PartialJSON string          `json:"partial_json"`
		Thinking    string          `json:"thinking"`
		Signature   string          `json:"signature"`
		Citation    json.RawMessage `json:"citation"`
		StopReason  string          `json:"stop_reason"`
		StopDetails struct {
			Explanation string `json:"explanation"`
		} `json:"stop_details"`
	} `json:"delta"`
}

// arriving is a content block that is being streamed.
type arriving struct {
	head struct {
		Type, ID, Name, Text, Thinking, Signature string
		Input                                     json.RawMessage
	}
	start json.RawMessage
	// body is the text, thinking or input so far.
	body      []byte
	citations []json.RawMessage
}

// reader gathers one streamed reply.
type reader struct {
	endpoint          *wire.Endpoint
	onText            func(string)
	blocks            []arriving
	usage             usage
	stop, explanation string
}

func (r *reader) read(events ssestream.Decoder) (last bool, err error) {
	raw := events.Event()
	switch raw.Type {
	case "message_stop":
		return true, nil
	case "error":
		return false, r.endpoint.StreamFault(raw.Data)
	case "message_start", "message_delta", "content_block_start", "content_block_delta":
	default:
		return false, nil
	}
	e := event{Usage: &r.usage}
	e.Message.Usage = &r.usage
	if err := wire.Decode(r.endpoint, raw.Data, &e); err != nil {
		return false, err
	}
	switch raw.Type {
	case "message_delta":
		r.stop, r.explanation = cmp.Or(e.Delta.StopReason, r.stop), e.Delta.StopDetails.Explanation
	case "content_block_start":
		b := arriving{start: e.Block}
		err = wire.Decode(r.endpoint, e.Block, &b.head)
		b.body = []byte(b.head.Text + b.head.Thinking)
		r.blocks = append(r.blocks, b)
		r.show(b.head.Text)
	case "content_block_delta":
		if e.Index < 0 || e.Index >= len(r.blocks) {
			return false, r.endpoint.Transient(errors.New("a delta came for a block that never started"))
		}
		b := &r.blocks[e.Index]
		b.body = append(b.body, cmp.Or(e.Delta.Text, e.Delta.PartialJSON, e.Delta.Thinking)...)
		b.head.Signature += e.Delta.Signature
		if e.Delta.Citation != nil {
			b.citations = append(b.citations, e.Delta.Citation)
		}
		r.show(e.Delta.Text)
	}
	return false, err
}

func (r *reader) show(text string) {
	if text != "" && r.onText != nil {
		r.onText(text)
	}
}

func (r *reader) finish(key string) (*agent.Reply, error) {
	reply := &agent.Reply{Usage: r.usage.total()}
	switch r.stop {
	case "":
		return reply, r.endpoint.Transient(wire.ErrCutOff)
	case "model_context_window_exceeded":
		return reply, fmt.Errorf("%w: the reply filled the context window", agent.ErrTooLong)
	}
	parts := make([]wire.Part, len(r.blocks))
	for i := range r.blocks {
		parts[i] = r.blocks[i].part()
	}
	reply.Message = wire.Join(key, parts)
	switch r.stop {
	case "refusal":
		reply.Message.Stop, reply.Message.Text = agent.Refused, cmp.Or(r.explanation, reply.Message.Text)
	case "max_tokens":
		reply.Message.Stop = agent.Truncated
	case "pause_turn":
		reply.Message.Stop = agent.Paused
	}
	return reply, nil
}

func (b *arriving) part() (part wire.Part) {
	call := func() agent.ToolCall {
		return agent.ToolCall{ID: b.head.ID, Name: b.head.Name, Arguments: cmp.Or(string(b.body), string(b.head.Input))}
	}
	switch b.head.Type {
	case "text":
		if part.Text = string(b.body); b.citations != nil && part.Text != "" {
			part.Opaque, _ = json.Marshal(b.citations)
		}
	case "tool_use":
		part.IsCall, part.Call = true, call()
	case "thinking":
		part.Opaque, _ = json.Marshal(struct {
			kind
			Thinking  string `json:"thinking"`
			Signature string `json:"signature"`
		}{kind{"thinking"}, string(b.body), b.head.Signature})
	case "server_tool_use":
		part.Opaque, _ = json.Marshal(block{Type: b.head.Type, ID: b.head.ID, Name: b.head.Name, Input: json.RawMessage(wire.Arguments(call()))})
	default:
		part.Opaque = b.start
	}
	return part
}
