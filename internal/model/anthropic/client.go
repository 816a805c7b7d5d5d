// Package anthropic calls models through the Anthropic Messages API.
package anthropic

import (
	"context"
	"net/http"
	"sync/atomic"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"topo/internal/agent"
	"topo/internal/model/wire"
)

const (
	// version is the one that this package's types follow, and that compatible servers speak.
	version = "2023-06-01"
	// A request must name an output limit that its model has; it is halved until one does.
	mostTokens, leastTokens = 64_000, 4_000
)

// Client is an agent.Model, safe for concurrent use. The SDK sends and frames;
// bodies and events are this package's own few fields, which are far cheaper
// to encode and decode than the SDK's unions.
type Client struct {
	endpoint  wire.Endpoint
	sdk       sdk.Client
	maxTokens atomic.Int64
}

// New returns a client. It avoids the SDK's constructor, which looks for credentials by itself.
func New(config wire.Config) *Client {
	c := &Client{endpoint: wire.Endpoint{Config: config}}
	c.sdk.Options = []option.RequestOption{
		option.WithBaseURL(config.URL), option.WithHTTPClient(&c.endpoint), option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(), option.WithHeader("anthropic-version", version),
	}
	if config.Key != "" {
		c.sdk.Options = append(c.sdk.Options, option.WithAPIKey(config.Key))
	}
	c.maxTokens.Store(mostTokens)
	return c
}

// Complete implements agent.Model.
func (c *Client) Complete(ctx context.Context, req *agent.Request, onText func(string)) (*agent.Reply, error) {
	key, withNative := c.nativeKey(req), true
	for {
		limit := c.maxTokens.Load()
		body, err := c.encode(req, limit, key, withNative)
		if err != nil {
			return nil, err
		}
		reply := reader{endpoint: &c.endpoint, onText: onText}
		err = wire.Stream(ctx, &c.endpoint, func(ctx context.Context, res **http.Response) error {
			return c.sdk.Post(ctx, "v1/messages", body, res)
		}, ssestream.NewDecoder, reply.read)
		switch {
		case err == nil:
			return reply.finish(key)
		case withNative && wire.Rejected(err, "thinking", "web_search_tool_result", "server_tool_use", "citation"):
			// Signed blocks are also bound to the account, which may have changed.
			withNative = false
		case limit > leastTokens && wire.Rejected(err, "max_tokens"):
			c.maxTokens.CompareAndSwap(limit, limit/2)
		default:
			return &agent.Reply{Usage: reply.usage.total()}, err
		}
	}
}
