package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"topo/internal/agent"
	"topo/internal/model/wire"
)

type chunk struct {
	Error   *json.RawMessage `json:"error"`
	Server  string           `json:"system_fingerprint"`
	Choices []struct {
		Error        *json.RawMessage `json:"error"`
		FinishReason string           `json:"finish_reason"`
		Delta        struct {
			Content   content     `json:"content"`
			Refusal   string      `json:"refusal"`
			ToolCalls []callDelta `json:"tool_calls"`
			reasoning
		} `json:"delta"`
	} `json:"choices"`
	Usage *struct {
		Input  int64        `json:"prompt_tokens"`
		Output int64        `json:"completion_tokens"`
		Cache  cacheDetails `json:"prompt_tokens_details"`
		// Cost is what OpenRouter charged, in USD.
		Cost json.RawMessage `json:"cost"`
	} `json:"usage"`
}

type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// content is a string or, from Mistral, a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

// arguments is a string or, from some builds of llama.cpp, the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

type arrivingCall struct {
	callDelta
	arguments []byte
	// again is true once its name has come a second time.
	again bool
}

type arrivingDetail struct {
	reasoningDetail
	text, summary []byte
}

// chatReader gathers one streamed reply.
type chatReader struct {
	endpoint                        *wire.Endpoint
	onText                          func(string)
	text, refusal                   strings.Builder
	reasoningText, reasoningContent strings.Builder
	details                         []arrivingDetail
	calls                           []*arrivingCall
	finish, server                  string
	usage                           agent.Usage
}

func (c *Client) chat(ctx context.Context, req *agent.Request, body *wire.Body, onText func(string)) (*agent.Reply, error) {
	r := chatReader{endpoint: &c.endpoint, onText: onText}
	err := c.stream(ctx, "chat/completions", body, r.read)
	// The finish reason is the proof of a whole reply: some servers send no
	// [DONE], and a gateway may send one after losing its upstream.
	if r.finish != "" && errors.Is(err, wire.ErrCutOff) {
		err = nil
	}
	reply := &agent.Reply{Usage: r.usage}
	if errors.Is(err, wire.ErrUnparsedCall) {
		reply.Message.Stop, reply.Usage.Unpriced = agent.Malformed, r.usage.Tokens() == 0
		return reply, nil
	} else if err != nil {
		return reply, err
	}
	// Ollama drops what does not fit, the task first, and only its count of tokens shows that.
	if read := r.usage.Tokens() - r.usage.Output; r.server == "fp_ollama" && read > 0 && read < words(req.Messages) {
		return reply, fmt.Errorf("%w: Ollama read only %d tokens of it; start Ollama with a larger OLLAMA_CONTEXT_LENGTH", agent.ErrTooLong, read)
	}
	switch r.finish {
	case "", "error", "abort", "insufficient_system_resource":
		return reply, c.endpoint.Transient(wire.ErrCutOff)
	}
	reply.Message = wire.Join(c.key, r.parts())
	switch {
	case r.finish == "content_filter", r.refusal.Len() > 0:
		reply.Message.Stop, reply.Message.Text = agent.Refused, r.refusal.String()
	case r.finish == "length", r.finish == "model_length", r.finish == "repetition":
		reply.Message.Stop = agent.Truncated
	}
	return reply, nil
}

func (r *chatReader) read(data []byte) (last bool, err error) {
	if data = bytes.TrimSpace(data); len(data) == 0 || bytes.Equal(data, []byte("[DONE]")) {
		return len(data) > 0, nil
	}
	var c chunk
	if err := wire.Decode(r.endpoint, data, &c); err != nil {
		return false, err
	}
	if u := c.Usage; u != nil && u.Input+u.Output > 0 {
		r.usage = usageOf(u.Input, u.Output, u.Cache)
		if u.Cost != nil {
			_ = json.Unmarshal(u.Cost, &r.usage.USD) // Other servers put other things here.
		}
	}
	if c.Error != nil {
		return false, r.endpoint.StreamFault(data)
	}
	r.server = cmp.Or(c.Server, r.server)
	for _, choice := range c.Choices {
		if choice.Error != nil {
			return false, r.endpoint.StreamFault(*choice.Error)
		}
		// The model is at work, and until usage comes nobody knows at what cost.
		r.usage.Unpriced = r.usage.Tokens() == 0
		r.finish = cmp.Or(choice.FinishReason, r.finish)
		delta := choice.Delta
		if delta.Content != "" {
			r.text.WriteString(string(delta.Content))
			r.onText(string(delta.Content))
		}
		r.refusal.WriteString(delta.Refusal)
		r.reasoningText.WriteString(string(delta.Text))
		r.reasoningContent.WriteString(delta.reasoning.Content)
		for _, detail := range delta.Details {
			r.addDetail(detail)
		}
		for _, call := range delta.ToolCalls {
			r.addCall(call)
		}
	}
	return false, nil
}

// addCall trusts neither index nor id: servers leave them out, give every call
// the same one, or give every piece of a call another id.
func (r *chatReader) addCall(delta callDelta) {
	var call *arrivingCall
	for _, known := range r.calls {
		if known.Index == delta.Index && (call == nil || delta.ID == "" || call.ID != delta.ID || known.ID == delta.ID) {
			call = known
		}
	}
	if call != nil && delta.ID != "" && delta.ID == call.ID && string(delta.Function.Arguments) == string(call.arguments) && json.Valid(call.arguments) {
		return // The whole call once more, which must not run twice.
	}
	if call == nil || call.endsBefore(delta) {
		if call != nil {
			delta.Function.Name = cmp.Or(delta.Function.Name, call.Function.Name)
		}
		call = &arrivingCall{callDelta: callDelta{Index: delta.Index}}
		r.calls = append(r.calls, call)
	} else if delta.Function.Name != "" && len(call.arguments) > 0 {
		call.again = true
	}
	call.ID, call.Function.Name = cmp.Or(call.ID, delta.ID), cmp.Or(call.Function.Name, delta.Function.Name)
	call.arguments = append(call.arguments, delta.Function.Arguments...)
	if bytes.HasPrefix(delta.Extra, []byte("{")) {
		call.Extra = delta.Extra
	}
}

// endsBefore reports whether delta, which has the call's index, begins another call.
func (c *arrivingCall) endsBefore(delta callDelta) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	named := delta.Function.Name != ""
	return differ(c.Function.Name, delta.Function.Name) || named && differ(c.ID, delta.ID) ||
		(named || c.again) && strings.HasPrefix(string(delta.Function.Arguments), "{") && json.Valid(c.arguments)
}

func (r *chatReader) addDetail(detail reasoningDetail) {
	if n := len(r.details); n == 0 || detail.Data != "" || r.details[n-1].Type != detail.Type || r.details[n-1].Index != detail.Index {
		r.details = append(r.details, arrivingDetail{reasoningDetail: detail})
	}
	last := &r.details[len(r.details)-1]
	last.text, last.summary = append(last.text, detail.Text...), append(last.summary, detail.Summary...)
	last.Signature = cmp.Or(detail.Signature, last.Signature)
}

func (r *chatReader) parts() []wire.Part {
	thought := reasoning{Text: content(r.reasoningText.String()), Content: r.reasoningContent.String()}
	for _, detail := range r.details {
		detail.Text, detail.Summary = string(detail.text), string(detail.summary)
		// OpenRouter sends the text twice, and wants the details back.
		thought.Text, thought.Details = "", append(thought.Details, detail.reasoningDetail)
	}
	parts := []wire.Part{{Text: r.text.String()}}
	if thought.Text != "" || thought.Content != "" || thought.Details != nil {
		parts[0].Opaque, _ = json.Marshal(thought)
	}
	for _, call := range r.calls {
		parts = append(parts, wire.Part{IsCall: true, Opaque: call.Extra, Call: agent.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: string(call.arguments)}})
	}
	return parts
}
