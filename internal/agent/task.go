// Package agent is the turn loop: it takes one attempt at a task through model
// calls and tool calls, and logs each so that the attempt can be resumed.
package agent

import (
	"context"
	"encoding/json"
	"errors"

	"topo/internal/secret"
)

// Runner makes attempts: the turn loop on an API model, or a coding CLI.
type Runner interface {
	// Run starts the attempt, or goes on with it if the log already has entries
	// of it. Besides the context's error it returns *Suspended, *Unknown,
	// *Unavailable or ErrBudget; any other error is a failure of the attempt.
	Run(ctx context.Context, task *Task) (Result, error)
}

// Task is one attempt.
type Task struct {
	// Attempt names the attempt within the log.
	Attempt int64
	System  string
	// Prompt opens the dialogue. A later attempt sends it again if it has changed or there is no Feedback.
	Prompt string
	// Feedback follows Prompt, or is the next message if earlier attempts left a dialogue.
	Feedback string
	Tools    []Tool
	// Ask and WebSearch offer the two tools that no Tool implements.
	Ask, WebSearch bool
	// Confirm names the tools whose every call needs a person's yes.
	Confirm []string
	// Outputs is nil if the result is text alone.
	Outputs  *Outputs
	MaxTurns int
	Log      Log
	// Answer replies to the question that the attempt was last suspended on.
	Answer *Answer
	// Settle says what to do about a call that started and has no result.
	Settle Settlement
	// Masker hides secrets in all that is logged, shown or sent to a model. May be nil.
	Masker *secret.Masker
	// MayCall is asked before each model call, after Log.Sync; false ends in ErrBudget. May be nil.
	MayCall func() bool
	// OnText receives the model's text as it arrives, and OnActivity a short line on each step. Both may be nil.
	OnText, OnActivity func(string)
	// Steer, if set, directs a conversation: its Direction replaces System,
	// Tools, Confirm and WebSearch, and the attempt ends when it says Stop. It is
	// asked once before each model call, and after a reply without tool calls;
	// one asking serves for both. Its error ends Run as it is. It must call
	// Log.Sync itself before it starts an effect. The user's message is Prompt.
	Steer func(context.Context, Step) (Direction, error)
}

// Step tells Steer where the attempt stands. A resumed attempt may repeat its last Step.
type Step struct {
	// Turn counts the model's replies in this attempt.
	Turn int
	// Replied is true after a reply without tool calls; Text, which may be empty, is that reply.
	Replied bool
	Text    string
	// Pending is true when a resumed attempt has tool calls left to run. Only
	// Tools and Confirm are read then, and Steer is asked again after the calls.
	Pending bool
}

// Direction is Steer's word on what comes next.
type Direction struct {
	// Say is exact words that the user was told. They join the dialogue as the assistant's.
	Say []string
	// Stop ends the attempt without another call.
	Stop      bool
	System    string
	Tools     []Tool
	Confirm   []string
	WebSearch bool
	// Model, if set, takes the next call in place of the loop's.
	Model Model
}

// Outputs describes the typed result that a model hands in.
type Outputs struct {
	Schema json.RawMessage
	// Validate returns an error that a model can act on.
	Validate func(json.RawMessage) error
}

// Result is the work of an attempt that succeeded.
type Result struct {
	Text    string
	Outputs json.RawMessage
}

// Tool is something that a model may call.
type Tool interface {
	Spec() ToolSpec
	// Repeatable reports whether a call is safe to make again after a crash.
	Repeatable() bool
	// Call returns an error for the model to read, unless ctx is done.
	// *Suspended, *Unknown, *Unavailable and ErrBudget end Run instead, and the
	// call is made again on resume, with the same CallID(ctx).
	Call(ctx context.Context, arguments json.RawMessage) (string, error)
}

// Question is something that an attempt needs a person for.
type Question struct {
	// Key tells the questions of one dialogue apart.
	Key  string `json:"key"`
	Text string `json:"text"`
	// Confirm is true if the person says yes or no to the tool call in Text.
	Confirm bool `json:"confirm,omitempty"`
}

// Answer is a person's reply to the question with the same key.
type Answer struct {
	Key  string `json:"key"`
	Text string `json:"text,omitempty"`
	Yes  bool   `json:"yes,omitempty"`
}

// Settlement is a person's word on an effect whose outcome is unknown.
type Settlement int

// Unsettled makes Run return *Unknown rather than guess.
const (
	Unsettled Settlement = iota
	Rerun
	AssumeDone
)

// Suspended ends Run until a person answers. The attempt holds nothing meanwhile.
type Suspended struct{ Question Question }

func (s *Suspended) Error() string { return "waiting for a person: " + s.Question.Text }

// Unknown ends Run when an effect that is not repeatable started and has no result.
type Unknown struct{ Effect string }

func (u *Unknown) Error() string { return "the outcome of " + u.Effect + " is unknown" }

// Unavailable ends Run when the provider cannot serve it: a bad key, an empty
// quota, or an outage that outlasted the attempt. The task is not at fault.
type Unavailable struct{ Cause error }

func (u *Unavailable) Error() string { return u.Cause.Error() }
func (u *Unavailable) Unwrap() error { return u.Cause }

// ErrBudget ends Run before a call that the run's budget does not allow.
var ErrBudget = errors.New("the budget is spent")
