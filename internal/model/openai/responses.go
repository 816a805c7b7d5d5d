package openai

import (
	"context"
	"encoding/json"

	"topo/internal/agent"
	"topo/internal/model/wire"
)

// responsesRequest stores nothing at OpenAI: the journal is the only record, and reasoning travels encrypted.
type responsesRequest struct {
	Model        string          `json:"model"`
	Stream       bool            `json:"stream"`
	Store        bool            `json:"store"`
	Include      []string        `json:"include,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Tools        []responsesTool `json:"tools,omitempty"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is on unless it is turned off, and would make every optional argument required.
	Strict *bool `json:"strict,omitempty"`
}

// input is a piece of a request's dialogue.
type input struct {
	Type      string          `json:"type"`
	Role      agent.Role      `json:"role,omitempty"`
	Content   string          `json:"content,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    *string         `json:"output,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
}

// item is a piece of a reply.
type item struct {
	Type, Phase, Name, Arguments string
	CallID                       string `json:"call_id"`
	Encrypted                    string `json:"encrypted_content"`
	Content                      json.RawMessage
	Action                       struct{ Type string }
}

func (c *Client) encodeResponses(req *agent.Request, withReasoning bool) *wire.Body {
	body := responsesRequest{Model: c.endpoint.Model, Stream: true, Instructions: req.System}
	key := ""
	if withReasoning {
		key, body.Include = c.key+"/responses", []string{"reasoning.encrypted_content"}
	}
	for _, spec := range req.Tools {
		body.Tools = append(body.Tools, responsesTool{"function", functionOf(spec), new(bool)})
	}
	if req.WebSearch {
		body.Tools = append(body.Tools, responsesTool{Type: "web_search"})
	}
	out := wire.NewBody(&body, "input", req.Messages)
	for i := range req.Messages {
		m := &req.Messages[i]
		if out.AddPlain(m) {
			continue
		}
		for _, result := range m.Results {
			out.Add(&input{Type: "function_call_output", CallID: result.CallID, Output: new(wire.ResultText(result))})
		}
		for _, part := range wire.Split(key, *m) {
			var it input
			if part.Opaque != nil {
				_ = json.Unmarshal(part.Opaque, &it) // The dialogue is valid without it.
			}
			if part.IsCall {
				it = input{Type: "function_call", CallID: part.Call.ID, Name: wire.Name(part.Call.Name), Arguments: wire.Arguments(part.Call)}
			} else if part.Text != "" {
				it.Type, it.Role, it.Content = "message", m.Role, part.Text
			}
			if it.Type != "" {
				out.Add(&it)
			}
		}
	}
	return out
}

type responsesEvent struct {
	Type     string
	Delta    json.RawMessage
	Item     item
	Response struct {
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input  int64        `json:"input_tokens"`
			Output int64        `json:"output_tokens"`
			Cache  cacheDetails `json:"input_tokens_details"`
		}
	}
}

// responsesReader gathers one streamed reply.
type responsesReader struct {
	endpoint *wire.Endpoint
	onText   func(string)
	parts    []wire.Part
	stop     agent.Stop
	usage    agent.Usage
}

func (c *Client) respond(ctx context.Context, req *agent.Request, withReasoning bool, onText func(string)) (*agent.Reply, error) {
	r := responsesReader{endpoint: &c.endpoint, onText: onText}
	if err := c.stream(ctx, "responses", c.encodeResponses(req, withReasoning), r.read); err != nil {
		return &agent.Reply{Usage: r.usage}, err
	}
	message := wire.Join(c.key+"/responses", r.parts)
	message.Stop = r.stop
	return &agent.Reply{Message: message, Usage: r.usage}, nil
}

func (r *responsesReader) read(data []byte) (last bool, err error) {
	var e responsesEvent
	if err := wire.Decode(r.endpoint, data, &e); err != nil {
		return false, err
	}
	switch e.Type {
	case "error":
		return false, r.endpoint.StreamFault(data)
	case "response.output_item.added":
		r.usage.Unpriced = true // Until usage comes.
	case "response.output_text.delta":
		var text string
		err = wire.Decode(r.endpoint, e.Delta, &text)
		r.onText(text)
	case "response.output_item.done":
		err = r.add(e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		u, searches := e.Response.Usage, r.usage.Searches
		if u.Input+u.Output > 0 {
			r.usage = usageOf(u.Input, u.Output, u.Cache)
			r.usage.Searches = searches
		}
		switch {
		case e.Type == "response.failed":
			return false, r.endpoint.StreamFault(e.Response.Error)
		case e.Response.Incomplete.Reason == "content_filter":
			r.stop = agent.Refused
		case e.Type == "response.incomplete":
			r.stop = agent.Truncated
		}
		return true, nil
	}
	return false, err
}

func (r *responsesReader) add(it item) error {
	var part wire.Part
	switch it.Type {
	case "web_search_call":
		// Opening a page that a search found, and looking in it, are no further searches.
		if it.Action.Type != "open_page" && it.Action.Type != "find_in_page" {
			r.usage.Searches++
		}
		return nil
	case "function_call":
		part.IsCall, part.Call = true, agent.ToolCall{ID: it.CallID, Name: it.Name, Arguments: it.Arguments}
	case "reasoning":
		if it.Encrypted != "" {
			part.Opaque, _ = json.Marshal(input{Type: it.Type, Summary: json.RawMessage("[]"), Encrypted: it.Encrypted})
		}
	case "message":
		var pieces []struct{ Text, Refusal string }
		if err := wire.Decode(r.endpoint, it.Content, &pieces); err != nil {
			return err
		}
		for _, piece := range pieces {
			part.Text += piece.Text + piece.Refusal
			if piece.Refusal != "" {
				r.stop = agent.Refused
			}
		}
		if it.Phase != "" && part.Text != "" {
			part.Opaque, _ = json.Marshal(input{Phase: it.Phase})
		}
	}
	r.parts = append(r.parts, part)
	return nil
}
