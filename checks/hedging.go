package checks

import (
	"fmt"
	"strings"
)

// maxHedges bounds the feedback on one text; more would teach the writer nothing new.
const maxHedges = 10

func judgeHedging(w Work) Verdict {
	outputs, err := outputsOf[verification](w)
	if err != nil {
		return failed(err.Error())
	}
	faults := hedgeFaults("the text", w.Text)
	for i, claim := range outputs.Claims {
		faults = append(faults, hedgeFaults(fmt.Sprintf("claim %d", i+1), claim.Claim)...)
	}
	return verdictOn(faults)
}

func hedgeFaults(where, text string) []string {
	var faults []string
	english := hedgeLanguage()
	for sentence := range english.sentences(text) {
		phrase := english.firstHedge(sentence)
		if phrase == nil {
			continue
		}
		if len(faults) == maxHedges {
			return append(faults, where+" has more hedges than these: reread all of it")
		}
		faults = append(faults, fmt.Sprintf("%s hedges with %s in %s: test it, then state what you observed",
			where, cite(spanOf(text, phrase)), cite(spanOf(text, sentence))))
	}
	return faults
}

func (h *hedgeWords) firstHedge(sentence []word) []word {
	for i, phrase := range h.doubts.find(sentence) {
		if !isName(phrase) && !h.isReported(sentence[:i], phrase) {
			return phrase
		}
	}
	// What follows "so" is the writer's own inference, whoever was cited before it.
	start := 0
	for i := 1; i < len(sentence); i++ {
		if sentence[i].text == "so" && sentence[i-1].term == termComma {
			if phrase := h.firstPrediction(sentence[start:i]); phrase != nil {
				return phrase
			}
			start = i
		}
	}
	return h.firstPrediction(sentence[start:])
}

// isReported is true of a likelihood that somebody else gave, as in "the report says that demand is likely to grow".
func (h *hedgeWords) isReported(before, phrase []word) bool {
	const reach = 12
	if !among(phrase[0].text, "likely unlikely probable probably possibly") {
		return false
	}
	for i := len(before) - 1; i > max(0, len(before)-reach) && before[i].term != termComma && !among(before[i].text, "so but and which i we"); i-- {
		if among(before[i].text, "says states concludes forecasts predicts projects writes") {
			return true
		}
	}
	return false
}

func (h *hedgeWords) firstPrediction(statement []word) []word {
	for i, phrase := range h.predictions.find(statement) {
		if phrase[0].named {
			continue
		}
		// "It should return 400 but returns 500" compares a requirement with an observation.
		demands := strings.HasPrefix(phrase[0].text, "should") && (len(phrase) == 1 || phrase[len(phrase)-1].text == "able") ||
			phrase[0].text == "supposed" || len(phrase) == 3 && phrase[1].text == "expected"
		compared := demands && h.comparisons.occursIn(statement[i:])
		// "The old code could leak" tells what was once possible.
		recalled := phrase[0].text == "could" && h.past.occursIn(statement)
		if compared || recalled || h.requirements.occursIn(statement[:i]) {
			break
		}
		return phrase
	}
	return nil
}
