package agent

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Model is one model at one provider.
type Model interface {
	// Complete makes one call. It passes text to onText (which may be nil) as
	// it arrives, and returns only a reply that the provider finished.
	// With an error, the reply is nil or holds just the usage so far. The error is
	// *Transient, *Unavailable, ErrTooLong, the context's, or a refused request.
	Complete(ctx context.Context, req *Request, onText func(string)) (*Reply, error)
}

// Request is all that a model sees in one call.
type Request struct {
	System string
	// Messages begin with the user's, and every call has its result in the next one.
	Messages []Message
	Tools    []ToolSpec
	// WebSearch turns on the provider's own search tool.
	WebSearch bool
}

// Role says who wrote a message.
type Role string

// The two sides of a dialogue. Tool results are on the user's side.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one step of a dialogue.
type Message struct {
	Role    Role         `json:"role"`
	Text    string       `json:"text,omitempty"`
	Calls   []ToolCall   `json:"calls,omitempty"`
	Results []ToolResult `json:"results,omitempty"`
	// Origin is empty for what a model wrote.
	Origin Origin  `json:"origin,omitempty"`
	Stop   Stop    `json:"stop,omitempty"`
	Native *Native `json:"native,omitempty"`
}

// Origin says where a message came from, if not from a model.
type Origin string

// The origins.
const (
	FromPrompt   Origin = "prompt"
	FromFeedback Origin = "feedback"
	// FromLoop is a reminder that the loop gave the model.
	FromLoop Origin = "loop"
	// FromSteer is exact words that were said to the user in the model's place.
	FromSteer Origin = "steer"
)

// Stop says why a reply ended, if not because the model was done.
type Stop string

// The stops.
const (
	Refused   Stop = "refused"
	Truncated Stop = "truncated"
	// Malformed means that the server kept back a tool call which it could not parse.
	Malformed Stop = "malformed"
	// Paused means that the provider's own tool is still at work: call again.
	Paused Stop = "paused"
)

// Native is the part of a reply that only its provider understands and wants
// back, such as signed reasoning. A dialogue stays valid without it.
type Native struct {
	// Key tells a client whether Data is its own and still applies.
	Key  string          `json:"key"`
	Data json.RawMessage `json:"data"`
}

// Transient is a fault of a model call that waiting may cure.
type Transient struct {
	Cause error
	// RetryAfter is the wait that the provider asked for, or 0.
	RetryAfter time.Duration
}

func (t *Transient) Error() string { return t.Cause.Error() }
func (t *Transient) Unwrap() error { return t.Cause }

// ErrTooLong means that a request does not fit the model's context window.
var ErrTooLong = errors.New("the dialogue is too long for the model")

// Reply is a model's finished answer.
type Reply struct {
	Message Message
	Usage   Usage
}

// Usage is what calls consumed. Input excludes the tokens that went to or came
// from the provider's cache.
type Usage struct {
	Input      int64   `json:"input,omitempty"`
	Output     int64   `json:"output,omitempty"`
	CacheRead  int64   `json:"cache_read,omitempty"`
	CacheWrite int64   `json:"cache_write,omitempty"`
	Searches   int64   `json:"searches,omitempty"`
	USD        float64 `json:"usd,omitempty"`
	// Unpriced is true when USD leaves out tokens whose price is unknown.
	Unpriced bool `json:"unpriced,omitempty"`
}

// Add counts more in u.
func (u *Usage) Add(more Usage) {
	u.Input += more.Input
	u.Output += more.Output
	u.CacheRead += more.CacheRead
	u.CacheWrite += more.CacheWrite
	u.Searches += more.Searches
	u.USD += more.USD
	u.Unpriced = u.Unpriced || more.Unpriced
}

// Tokens returns the sum of all kinds.
func (u Usage) Tokens() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments, always an object.
	Schema json.RawMessage
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model wrote, which may not be valid JSON.
	Arguments string `json:"arguments"`
}

// ToolResult answers a ToolCall.
type ToolResult struct {
	CallID  string `json:"call_id"`
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}
