package wire

import (
	"context"
	"net/http/httptrace"
	"sync"
	"time"
)

// sending holds a place for each call that is on its way out.
var sending = make(chan struct{}, 16)

// admit sends a fan-out's calls a few at a time. Taking turns, all would go out last, and
// their replies come back in one heap. The place is free once the request is written, or on a slow network in a moment.
func admit(ctx context.Context) context.Context {
	const moment = 10 * time.Millisecond
	select {
	case sending <- struct{}{}:
	case <-ctx.Done():
		return ctx
	}
	leave := sync.OnceFunc(func() { <-sending })
	slow := time.AfterFunc(moment, leave)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) {
		slow.Stop()
		leave()
	}})
}
