package prompt

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestACtrlCThatEndedThePagerIsStillThePagers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		p := &Prompter{Config: Config{Input: &Input{}}}
		_ = p.lend(func() error { return nil })
		if !p.Lent() {
			t.Error("a signal that is seen just after the pager's end would interrupt the run")
		}
		_ = p.lend(func() error {
			if time.Sleep(2 * lateSignal); !p.Lent() {
				t.Error("the first pager's end took the terminal from the second")
			}
			return nil
		})
		if time.Sleep(2 * lateSignal); p.Lent() {
			t.Error("Ctrl-C no longer interrupts the run")
		}
	})
}
