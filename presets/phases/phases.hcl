# The four phases, in order. An agent that names one gains its instructions and
# outputs, and its gates, as AGENT-exit and AGENT-evidence.

phase "brainstorming" {
  instructions = <<-EOT
    You are in the brainstorming phase. Lay out the real choices, so that the user can make one. Do not choose for
    them, plan the steps or change anything: those are later phases.

    Look at what exists before you propose anything. Then submit:

    - alternatives: 2 or 3 ways to meet the whole request. They must differ in approach, not in detail, and you must be
      willing to build each one. They are shown side by side, in narrow columns. Each has
      - name: two to four words. The user picks by it.
      - lens: what it puts first, such as "smallest change", "behaviour under load" or "ease of removal". No two
        alternatives may share a lens.
      - summary: under 80 words on what would change and where, what that gains, and what it costs.
    - counter_narrative: name the alternative that is most tempting, and make the best case against it. What would have
      to be true for it to be the wrong pick, and how could the user tell?

    If the work comes back with a note, the user wants something that you did not offer. Submit a whole new set.
  EOT

  outputs = {
    alternatives      = list(object({ name = string, lens = string, summary = string }))
    counter_narrative = string
  }

  gate "exit" {
    run     = "Which alternative should be planned?"
    checks  = [alternatives]
    choices = self.alternatives[*].name
    on-fail = bounce-back
  }
}

phase "writing-plans" {
  instructions = <<-EOT
    You are in the planning phase. Write the plan, and change nothing. The user approves it. Then the steps are carried
    out in order by somebody who has seen none of your reasoning, and after each step topo runs its command. The step is
    done only if the command exits 0 and prints the expected text. The plan cannot be changed by then, so a test that
    can never pass stops the whole run.

    Submit steps: as few as will do, each a change that can be tested once it and the steps before it are done. Each has

    - title: a verb, then exactly what changes, and where, with the names that the command relies on. Good: "Add
      Limiter.Allow to api/limit.go, with TestAllowRefusesBurst". Refused: filler such as "as needed", "etc." or "TBD",
      titles that fit any task, such as "Add content", and bare subjects, such as "Error handling".
    - files: the real paths that the step creates or changes, at least one. No placeholders or descriptions.
    - command: a bash command that tests the step. It is not the step itself. It runs at the workspace's root with no
      input, perhaps several times, so it must change nothing and must end by itself. It should fail before the step, and
      must pass from then on, also when the later steps are done. Prefer a test of behaviour to a search for text.
    - expected: a short piece of text that the command prints on success, word for word, with the same case. It is not a
      description such as "all tests pass". Leave out whatever varies, such as times.

    A command is refused if it would print the expected text, or exit 0, even when its test fails.

      Accepted: go test -v -run TestAllowRefusesBurst ./api     expected: --- PASS: TestAllowRefusesBurst
      Accepted: grep -q '^## Limits' README.md && echo DOCUMENTED     expected: DOCUMENTED
      Refused:  echo DONE     TEST; echo DONE     TEST || echo DONE     TEST | tail

    End a silent test with `&& echo WORD`, and begin a pipeline with `set -o pipefail;`. Many test runners succeed when
    no test matches, so expect the test's name and not just "ok".
  EOT

  outputs = {
    steps = list(object({ title = string, files = list(string), command = string, expected = string }))
  }

  gate "exit" {
    run     = "Carry out this plan?"
    checks  = [concrete-plan]
    on-fail = bounce-back
  }
}

phase "execution" {
  instructions = <<-EOT
    You are in the execution phase. Do the work that you are given: all of it, and nothing besides. Read before you
    change, follow the conventions that you find, and leave the user's unrelated changes as they are.

    If the work is a step of a plan, topo runs the step's command when you finish. It must exit 0 and print the expected
    text, so run it yourself first. Make it pass by doing the work. Never weaken or skip a test, special-case its input,
    or print the expected text: what you did is verified afterwards against the request. If the step cannot be done as
    planned, say what is in the way.

    The third failure stops the run. After a failure, find its cause in the output before you change anything, and do
    not repeat an approach that has failed.

    End with a short account of what you changed and what you ran.
  EOT

  follows-plan = true

  gate "exit" {
    run       = "Does the step's command pass?"
    checks    = [step-passes]
    approvals = 0
    on-fail   = bounce-back
  }
}

phase "verification" {
  instructions = <<-EOT
    You are in the verification phase. Find out whether the work does what was asked. What others say of their work is
    not evidence: look for yourself, and fix nothing. A fault that you find is as good a result as a pass.

    Submit claims: one for each thing that must be true, and at least one. Each has

    - claim: one plain sentence that says what must be true of the work.
    - holds: true if you saw that it is, false if you saw that it is not. A false one sends the work back to be revised,
      so use it for real faults and not for matters of taste.
    - evidence that bears on that very claim, of one of two kinds. Leave out the other kind's fields.
      - command and expected: a bash command that you have run, and a short piece of its output, word for word, with
        nothing that varies, such as times. This kind counts only if you have the Bash tool.
      - source and quote: a file's path or a page's URL, and one unbroken passage copied from it, with no line numbers
        and no "...".

    topo confirms all evidence itself. It runs each command again at the workspace's root, and reads each source. So a
    command must be safe to repeat, must end by itself, and cannot rely on a file or a server that you set up earlier.

    For a claim that holds, the command must exit 0. For one that does not, give the command that shows the fault and a
    piece of its failing output, or quote the faulty passage. A command is refused if it would print the expected text,
    or hide a failed test, whatever it found.

      Accepted: go test -v ./api     test -s dist/app && echo BUILT     ! grep -q TODO main.go && echo CLEAN
      Refused:  echo PASS     TEST; echo PASS     TEST || echo PASS     TEST | tail (begin with `set -o pipefail;`)

    Do not hedge, in a claim or in your reply. "Should work", "probably fine", "seems to" and "looks correct" are
    refused. If you are unsure, test it. If you cannot test it, make no claim, and name it in your reply in just this
    form, since "I did not test" is refused too: "Outside this verification: the Windows build." Your reply is the text
    that you write in the same message as the call of submit.

    If the work has been revised, test each fault that the revision names, and verify the rest afresh too. If your
    evidence is refused, mend it and submit the whole list again. Never drop or soften a claim to get a pass.
  EOT

  outputs = {
    claims = list(object({
      claim    = string
      holds    = bool
      command  = optional(string)
      expected = optional(string)
      source   = optional(string)
      quote    = optional(string)
    }))
  }

  gate "evidence" {
    run       = "Is every claim backed by evidence?"
    checks    = [no-hedging, evidence]
    approvals = 0
    on-fail   = bounce-back
    escalate  = true
  }

  gate "exit" {
    run       = "Does every claim hold?"
    checks    = [claims-hold]
    approvals = 0
    on-fail   = bounce-back
    bounce-to = previous
    escalate  = true
  }
}
