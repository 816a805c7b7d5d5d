package shell

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// linger is how long output is still taken after a command's end, if something holds
// its pipes open. It lets a filter such as >(tee log) finish.
const linger = 100 * time.Millisecond

var devNull = sync.OnceValues(func() (int, error) {
	return syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
})

type buffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// streams connects a child to its Command's reader and writers. Even a file
// goes through a pipe, so that no child is ever handed the terminal.
type streams struct {
	childFDs  [3]uintptr
	childEnds []int
	input     *os.File
	outputs   []output
	copying   sync.WaitGroup
	cancel    func(error)

	writing sync.Mutex
	failing sync.Mutex
	err     error
}

type output struct {
	fd int
	// pipe takes over fd when the copying begins.
	pipe *os.File
	to   io.Writer
}

func (s *streams) open(c *Command, p *Process) error {
	null, err := devNull()
	if err != nil {
		return err
	}
	s.childFDs = [3]uintptr{uintptr(null), uintptr(null), uintptr(null)}
	if c.Stdin != nil || p != nil {
		if s.input, err = s.connectFile(0); err != nil {
			return err
		}
		if c.Stdin == nil {
			p.Stdin, s.input = s.input, nil
		}
	}
	if c.Stdout == nil && p != nil {
		pipe, err := s.connectFile(1)
		if err != nil {
			return err
		}
		p.Stdout = pipe
	}
	if err := s.collect(1, c.Stdout); err != nil {
		return err
	}
	if c.Stderr != nil && reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout {
		s.childFDs[2] = s.childFDs[1] // one pipe keeps the order
		return nil
	}
	return s.collect(2, c.Stderr)
}

func (s *streams) collect(fd int, to io.Writer) error {
	if to == nil || to == io.Discard {
		return nil
	}
	ours, err := s.connect(fd)
	if err == nil {
		s.outputs = append(s.outputs, output{fd: ours, to: to})
	}
	return err
}

// connect makes a pipe for the child's descriptor fd, and returns our end.
func (s *streams) connect(fd int) (int, error) {
	ours, theirs, err := takePipe()
	if err != nil {
		return 0, err
	}
	if fd == 0 {
		ours, theirs = theirs, ours
	}
	s.childFDs[fd], s.childEnds = uintptr(theirs), append(s.childEnds, theirs)
	return ours, nil
}

// sparePipes are for the next command of a chain, whose start then need not wait for them.
var sparePipes = make(chan [2]int, 2)

func stockPipes() {
	for len(sparePipes) < cap(sparePipes) {
		read, write, err := newPipe()
		if err != nil {
			return
		}
		select {
		case sparePipes <- [2]int{read, write}:
		default:
			_, _ = syscall.Close(read), syscall.Close(write)
		}
	}
}

func takePipe() (read, write int, err error) {
	select {
	case ends := <-sparePipes:
		return ends[0], ends[1], nil
	default:
		return newPipe()
	}
}

func (s *streams) connectFile(fd int) (*os.File, error) {
	ours, err := s.connect(fd)
	if err != nil {
		return nil, err
	}
	return pollable(ours)
}

func pollable(fd int) (*os.File, error) {
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK); err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "pipe"), nil
}

func (s *streams) closeChildEnds() {
	for _, fd := range s.childEnds {
		_ = syscall.Close(fd)
	}
}

func (s *streams) abandon() {
	_ = s.input.Close()
	for _, o := range s.outputs {
		_ = syscall.Close(o.fd)
	}
}

// takeEnded copies and closes the pipes that nothing can write to any more.
func (s *streams) takeEnded() {
	s.outputs = slices.DeleteFunc(s.outputs, func(o output) bool {
		state := []unix.PollFd{{Fd: int32(o.fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(state, 0); err != nil || state[0].Revents&unix.POLLHUP == 0 {
			return false
		}
		for more := state[0].Revents&unix.POLLIN != 0; more; {
			n, err := s.copyOnce(o.to, uintptr(o.fd))
			if err != nil {
				return false
			}
			more = n > 0
		}
		_ = syscall.Close(o.fd)
		return true
	})
}

// begin starts the copying. A stream that fails stops the command through cancel.
func (s *streams) begin(stdin io.Reader) {
	if s.input != nil {
		go s.feed(stdin)
	}
	for i := range s.outputs {
		o := &s.outputs[i]
		var err error
		if o.pipe, err = pollable(o.fd); err != nil {
			s.fail(fmt.Errorf("reading the command's output: %w", err))
			continue
		}
		s.copying.Go(func() { s.drain(*o) })
	}
}

func (s *streams) fail(err error) {
	s.failing.Lock()
	defer s.failing.Unlock()
	if s.err == nil {
		s.err = err
		s.cancel(err)
	}
}

func (s *streams) feed(stdin io.Reader) {
	_, err := io.Copy(struct{ io.Writer }{s.input}, stdin)
	if err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
		// The pipe stays open, so that the command cannot take a part for the whole.
		s.fail(fmt.Errorf("reading the command's input: %w", err))
		return
	}
	_ = s.input.Close()
}

// drain copies one pipe until it ends or finish's deadline passes.
func (s *streams) drain(o output) {
	defer func() { _ = o.pipe.Close() }()
	conn, err := o.pipe.SyscallConn()
	for open := true; open && err == nil; {
		err = conn.Read(func(fd uintptr) (ready bool) {
			n, readErr := s.copyOnce(o.to, fd)
			open = n > 0 || readErr != nil
			return !errors.Is(readErr, syscall.EAGAIN)
		})
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// All that the command itself wrote is in the pipe by now, however slow the writer was.
		err = conn.Control(func(fd uintptr) {
			for left, _ := unix.IoctlGetInt(int(fd), bytesWaiting); left > 0; {
				n, _ := s.copyOnce(o.to, fd)
				if n <= 0 {
					break
				}
				left -= n
			}
		})
		discardRest(o.pipe)
	}
	if err != nil {
		s.fail(fmt.Errorf("reading the command's output: %w", err))
	}
}

// copyOnce holds a buffer only while there is data, so idle children cost none.
func (s *streams) copyOnce(to io.Writer, fd uintptr) (int, error) {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	n, err := syscall.Read(int(fd), buf[:])
	if n > 0 {
		s.writing.Lock()
		defer s.writing.Unlock()
		if _, err := to.Write(buf[:n]); err != nil {
			s.fail(fmt.Errorf("writing the command's output: %w", err))
		}
	}
	return n, err
}

// discardRest gives a pipe that a background child still holds a reader that outlasts
// topo and ends with that child. Without one, a server would die of SIGPIPE as it logs.
func discardRest(pipe *os.File) {
	path, err := LookPath("cat", "", nil)
	if err != nil {
		path = "cat"
	}
	cat := exec.Command(path)
	cat.Stdin, cat.Dir, cat.Env = pipe, "/", []string{}
	cat.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if syscall.SetNonblock(int(pipe.Fd()), false) == nil && cat.Start() == nil {
		go func() { _ = cat.Wait() }()
	}
}

// finish is called when the child has ended, and returns when its output is delivered.
func (s *streams) finish() error {
	_ = s.input.Close()
	deadline := time.Now().Add(linger)
	for _, o := range s.outputs {
		_ = o.pipe.SetReadDeadline(deadline) // fails if the pipe has already ended
	}
	s.copying.Wait()
	s.failing.Lock()
	defer s.failing.Unlock()
	return s.err
}
