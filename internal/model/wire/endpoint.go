// Package wire is what the API clients share: connections, the reading of a
// stream, the meaning of errors, and the rules for what may be sent.
package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"topo/internal/agent"
)

const (
	// defaultStall is long because a reasoning or local model may be silent for minutes.
	defaultStall = 10 * time.Minute
	// linger is how long a finished stream gets to close, so that its connection can be used again.
	linger       = 100 * time.Millisecond
	maxErrorBody = 64 << 10
)

// Config names a model at a provider. Nothing else is read from anywhere, but the usual proxy variables.
type Config struct {
	// Provider is the name that errors use.
	Provider, URL, Key, Model string
	// Stall is how long a stream may be silent. The default is ten minutes.
	Stall time.Duration
}

// Endpoint is the HTTP client of an SDK. It turns every failure into an error that the turn loop knows.
type Endpoint struct {
	Config
	reached atomic.Bool
}

var transport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		// Without pings, each retry would go to the same dead connection.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true,
		// Each of a fan-out's connections has both. Events are short, and a long body bypasses them.
		ReadBufferSize: 1 << 10, WriteBufferSize: 1 << 10,
	}
})

// Do sends a request and returns only a response that is an event stream.
func (e *Endpoint) Do(req *http.Request) (*http.Response, error) {
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	// An http.Client would follow a redirect, and take the key and the dialogue to another host.
	res, err := transport().RoundTrip(req)
	if err != nil {
		return nil, e.unreachable(req.URL.Host, err)
	}
	e.reached.Store(true)
	kind := res.Header.Get("Content-Type")
	if res.StatusCode == http.StatusOK && !strings.HasPrefix(kind, "application/json") && !strings.HasPrefix(kind, "text/html") {
		return res, nil
	}
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody))
	_ = res.Body.Close()
	fault := e.parseFault(res.StatusCode, body)
	if res.StatusCode < http.StatusBadRequest && !fault.structured {
		return nil, &agent.Unavailable{Cause: fmt.Errorf("%s: %s answered %s and no event stream; check the provider's URL", e.Provider, req.URL.Redacted(), res.Status)}
	}
	return nil, fault.classify(retryAfter(res.Header))
}

// Decoder is an SDK's reader of server-sent events.
type Decoder interface {
	Next() bool
	Err() error
}

// Stream makes one call with post and passes the events to handle until that
// reports the last one. A stream that ends before is a transient ErrCutOff.
func Stream[D Decoder](ctx context.Context, e *Endpoint, post func(context.Context, **http.Response) error,
	decode func(*http.Response) D, handle func(D) (last bool, err error),
) error {
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := cmp.Or(e.Stall, defaultStall)
	watchdog := time.AfterFunc(stall, cancel)
	defer watchdog.Stop()
	explain := func(err error) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if call.Err() != nil {
			return e.Transient(fmt.Errorf("the reply stalled for %s", stall))
		}
		return err
	}

	var res *http.Response
	if err := post(admit(call), &res); err != nil {
		return explain(err)
	}
	body := res.Body
	defer func() { _ = body.Close() }()
	res.Body = watched{body, watchdog, stall}
	events := decode(res)
	for events.Next() {
		last, err := handle(events)
		if err != nil {
			return err
		}
		if last {
			watchdog.Reset(linger)
			_, _ = io.Copy(io.Discard, body)
			return nil
		}
	}
	if err := events.Err(); err != nil {
		return explain(e.Transient(fmt.Errorf("%w: %w", ErrCutOff, err)))
	}
	return explain(e.Transient(ErrCutOff))
}

// ErrCutOff is the cause of a stream that ended before its last event. The SDKs report none.
var ErrCutOff = errors.New("the reply was cut off")

type watched struct {
	io.ReadCloser
	watchdog *time.Timer
	stall    time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.stall)
	return w.ReadCloser.Read(p)
}
