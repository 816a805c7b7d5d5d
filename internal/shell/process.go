package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"

	"topo/internal/sandbox"
)

// Run runs c to its end. If ctx ends first, Run returns once the command and all that
// it started are dead, with an error that wraps ctx.Err(). What a command leaves in
// the background when it ends by itself lives on.
func Run(ctx context.Context, c Command) error {
	ch, err := start(ctx, &c, nil)
	if err != nil {
		return err
	}
	count := running.Add(1)
	defer running.Add(-1)
	if count == 1 {
		stockPipes()
	}
	// Most small programs end in a moment, and need no goroutines for their output. Among others the moment is longer.
	if c.Stdin == nil && ch.exit.await(time.Duration(min(count, 10))*3*time.Millisecond) {
		ch.streams.takeEnded()
	}
	ch.streams.begin(c.Stdin)
	return ch.wait()
}

var running atomic.Int64

// Process is a long-lived child. It is stopped when Start's context ends.
type Process struct {
	Stdin  io.WriteCloser // set when Command.Stdin is nil
	Stdout io.ReadCloser  // set when Command.Stdout is nil; what was written can be read after Wait

	child *child
	done  chan struct{}
	err   error
}

// Start starts c. The caller must call Close.
func Start(ctx context.Context, c Command) (*Process, error) {
	p := &Process{done: make(chan struct{})}
	var err error
	if p.child, err = start(ctx, &c, p); err != nil {
		return nil, err
	}
	p.child.streams.begin(c.Stdin)
	go func() {
		p.err = p.child.wait()
		close(p.done)
	}()
	return p, nil
}

// Wait waits for the child's end and returns what Run would. It may be called many times.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Done is closed when Wait would return.
func (p *Process) Done() <-chan struct{} { return p.done }

// Close stops the child and all that it started, waits, and closes the pipes.
func (p *Process) Close() error {
	p.child.cancel(nil)
	p.closePipes()
	<-p.done
	// The child may have ended by itself earlier. Its pid may be another's by now.
	return newFamily(0, p.child.id).stop(p.child.ctx)
}

func (p *Process) closePipes() {
	if p == nil {
		return
	}
	if p.Stdin != nil {
		_ = p.Stdin.Close()
	}
	if p.Stdout != nil {
		_ = p.Stdout.Close()
	}
}

// child is a started command.
type child struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	id      string
	exit    exitWatch
	streams streams
	launch  *sandbox.Launch
}

// start hands the streams that c leaves nil to p, if there is one.
func start(ctx context.Context, c *Command, p *Process) (*child, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return nil, &StartError{Reason: "the command is empty", Err: syscall.EINVAL}
	}
	if ctx.Err() != nil {
		return nil, ended(ctx)
	}
	path, err := c.program()
	if err != nil {
		return nil, c.explain(err)
	}
	var mark string
	if tag, ok := ctx.Value(tagKey{}).(*tagging); ok {
		mark = tag.mark
		tag.used.Store(true)
	}
	ch := &child{id: newID()}
	if ch.launch, err = c.Sandbox.Wrap(path, c.Argv, c.environ(lineage(mark, ch.id))); err != nil {
		return nil, &StartError{c.Argv[0], err.Error(), err}
	}
	if err = ch.streams.open(c, p); err == nil {
		err = ch.spawn(c.Dir)
	}
	ch.streams.closeChildEnds()
	if err != nil {
		ch.streams.abandon()
		p.closePipes()
		_ = ch.launch.Close()
		return nil, c.explain(err)
	}
	if mark != "" {
		brand(ch.exit.pid, mark)
	}
	ch.ctx, ch.cancel = context.WithCancelCause(ctx)
	ch.streams.cancel = ch.cancel
	return ch, nil
}

// spawn goes below os/exec, which costs a blocked thread and more system calls for each child.
func (ch *child) spawn(dir string) (err error) {
	l := ch.launch
	attr := &syscall.ProcAttr{Dir: dir, Env: l.Env, Files: ch.streams.childFDs[:], Sys: &syscall.SysProcAttr{Setsid: true}}
	if l.Rules != nil {
		attr.Files = append(attr.Files, l.Rules.Fd())
	}
	ch.exit.pid, err = syscall.ForkExec(l.Path, l.Argv, attr)
	// A script that was just written is busy while another child, forked but not
	// yet executing, still has a copy of the writer's descriptor.
	for pause := time.Millisecond; errors.Is(err, syscall.ETXTBSY) && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
		ch.exit.pid, err = syscall.ForkExec(l.Path, l.Argv, attr)
	}
	if errors.Is(err, syscall.ENOEXEC) { // no #! line: do as a shell does
		ch.exit.pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", l.Path}, l.Argv[1:]...), attr)
	}
	return err
}

func (ch *child) wait() error {
	defer ch.cancel(nil)
	stopped := make(chan error, 1)
	disarm := context.AfterFunc(ch.ctx, func() { stopped <- newFamily(ch.exit.pid, ch.id).stop(ch.ctx) })
	status, err := ch.exit.wait()
	if !disarm() {
		err = errors.Join(ended(ch.ctx), <-stopped)
	}
	streamErr := ch.streams.finish()
	_ = ch.launch.Close()
	switch {
	case streamErr != nil:
		return streamErr
	case err != nil:
		return err
	case status.Signaled():
		return &ExitError{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	case status.ExitStatus() != 0:
		return &ExitError{Code: status.ExitStatus()}
	}
	return nil
}

// ended wraps both the context's error and its cause.
func ended(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, ctx.Err()) {
		return cause
	}
	return fmt.Errorf("%w: %w", ctx.Err(), cause)
}

func reap(pid, options int) (status syscall.WaitStatus, done bool, err error) {
	for {
		got, err := syscall.Wait4(pid, &status, options, nil)
		if !errors.Is(err, syscall.EINTR) {
			return status, got != 0, err
		}
	}
}
