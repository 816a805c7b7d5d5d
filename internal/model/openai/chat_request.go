package openai

import (
	"encoding/json"
	"strings"
	"unicode"

	"topo/internal/agent"
	"topo/internal/model/wire"
)

// chatRequest names no output limit: servers disagree on the field, and each has a default.
type chatRequest struct {
	Model         string          `json:"model"`
	Stream        bool            `json:"stream"`
	StreamOptions json.RawMessage `json:"stream_options,omitempty"`
	Tools         []chatTool      `json:"tools,omitempty"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	reasoning
}

// reasoning goes back with a reply, under the name that it came with: servers ignore the others.
type reasoning struct {
	// Text is vLLM's and Ollama's, and Content llama.cpp's and DeepSeek's.
	Text    content           `json:"reasoning,omitempty"`
	Content string            `json:"reasoning_content,omitempty"`
	Details []reasoningDetail `json:"reasoning_details,omitempty"`
}

// reasoningDetail is OpenRouter's form of reasoning.
type reasoningDetail struct {
	Type      string `json:"type"`
	Index     int    `json:"index"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	// Extra carries Gemini's thought signature.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func (c *Client) encodeChat(req *agent.Request, askUsage, withReasoning bool) *wire.Body {
	body := chatRequest{Model: c.endpoint.Model, Stream: true}
	if askUsage {
		body.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	for _, spec := range req.Tools {
		body.Tools = append(body.Tools, chatTool{"function", functionOf(spec)})
	}
	out := wire.NewBody(&body, "messages", req.Messages)
	if strings.TrimSpace(req.System) != "" {
		out.Add(&chatMessage{Role: "system", Content: req.System})
	}
	for i := range req.Messages {
		m := &req.Messages[i]
		if out.AddPlain(m) {
			continue
		}
		for _, result := range m.Results {
			out.Add(&chatMessage{Role: "tool", ToolCallID: result.CallID, Content: wire.ResultText(result)})
		}
		message := chatMessage{Role: string(m.Role), Content: m.Text}
		for _, part := range wire.Split(c.key, *m) {
			if part.IsCall {
				call := chatCall{ID: part.Call.ID, Type: "function", Extra: part.Opaque}
				call.Function.Name, call.Function.Arguments = wire.Name(part.Call.Name), wire.Arguments(part.Call)
				message.ToolCalls = append(message.ToolCalls, call)
			} else if part.Opaque != nil && withReasoning {
				_ = json.Unmarshal(part.Opaque, &message.reasoning) // The dialogue is valid without it.
			}
		}
		if message.Content != "" || message.ToolCalls != nil {
			out.Add(&message)
		}
	}
	return out
}

// words counts those of a dialogue, which no model reads in fewer tokens.
func words(messages []agent.Message) (count int64) {
	for _, m := range messages {
		texts := []string{m.Text}
		for _, result := range m.Results {
			texts = append(texts, result.Text)
		}
		for range strings.FieldsFuncSeq(strings.Join(texts, " "), func(c rune) bool { return !unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) }) {
			count++
		}
	}
	return count
}
