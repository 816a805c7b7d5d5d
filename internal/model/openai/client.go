// Package openai calls OpenAI's models, and those of any server that speaks Chat Completions.
package openai

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"topo/internal/agent"
	"topo/internal/model/wire"
)

// Client is an agent.Model, safe for concurrent use. The SDK sends and frames;
// bodies and events are this package's own few fields, which are cheaper than
// the SDK's unions and admit the compatible servers' dialects.
type Client struct {
	endpoint wire.Endpoint
	sdk      sdk.Client
	key      string
	// responses selects the Responses API, the only one on which OpenAI's current models both reason and call tools.
	responses atomic.Bool
	// These are set for a server that refuses to be asked for usage, or to be sent its own reasoning.
	noStreamOptions, noReasoning atomic.Bool
}

// Official reports whether baseURL is OpenAI's own service, the only one here that offers web search.
func Official(baseURL string) bool {
	parsed, err := url.Parse(baseURL)
	return err == nil && strings.HasSuffix("."+parsed.Hostname(), ".api.openai.com")
}

// New returns a client. It avoids the SDK's constructor, which reads the environment.
func New(config wire.Config) *Client {
	c := &Client{endpoint: wire.Endpoint{Config: config}, key: wire.Key("openai", config.URL, config.Model)}
	c.sdk.Options = []option.RequestOption{option.WithBaseURL(config.URL), option.WithHTTPClient(&c.endpoint), option.WithMaxRetries(0)}
	if config.Key != "" {
		c.sdk.Options = append(c.sdk.Options, option.WithAPIKey(config.Key))
	}
	c.responses.Store(Official(config.URL))
	return c
}

// Complete implements agent.Model.
func (c *Client) Complete(ctx context.Context, req *agent.Request, onText func(string)) (*agent.Reply, error) {
	if onText == nil {
		onText = func(string) {}
	}
	for !c.responses.Load() {
		askUsage, withReasoning := !c.noStreamOptions.Load(), !c.noReasoning.Load()
		reply, err := c.chat(ctx, req, c.encodeChat(req, askUsage, withReasoning), onText)
		switch {
		case askUsage && wire.Rejected(err, "stream_options"):
			c.noStreamOptions.Store(true)
		case wire.Rejected(err, "v1/responses"): // A gateway in front of OpenAI.
			c.responses.Store(true)
		case withReasoning && wire.Rejected(err, "reasoning") && wire.Rejected(err, "unsupported", "not permitted"):
			c.noReasoning.Store(true)
		default:
			return reply, err
		}
	}
	reply, err := c.respond(ctx, req, true, onText)
	if wire.Rejected(err, "encrypted") {
		// Either the model does not reason, or its earlier reasoning belongs to another account.
		return c.respond(ctx, req, false, onText)
	}
	return reply, err
}

func (c *Client) stream(ctx context.Context, path string, body *wire.Body, handle func([]byte) (bool, error)) error {
	encoded, err := body.Close()
	if err != nil {
		return err
	}
	return wire.Stream(ctx, &c.endpoint, func(ctx context.Context, res **http.Response) error {
		return c.sdk.Post(ctx, path, encoded, res)
	}, ssestream.NewDecoder, func(events ssestream.Decoder) (bool, error) { return handle(events.Event().Data) })
}

type function struct {
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

func functionOf(spec agent.ToolSpec) function {
	return function{spec.Name, spec.Description, wire.Schema(spec.Schema)}
}

type cacheDetails struct {
	Read  int64 `json:"cached_tokens"`
	Write int64 `json:"cache_write_tokens"`
}

// usageOf takes the cache's tokens out of the input, in which OpenAI counts them.
func usageOf(input, output int64, cache cacheDetails) agent.Usage {
	return agent.Usage{Input: max(0, input-cache.Read-cache.Write), Output: output, CacheRead: cache.Read, CacheWrite: cache.Write}
}
