package injection

import (
	"strings"
	"unicode/utf8"
)

// ruleScore is the score of a passage that breaks a rule.
const ruleScore = 0.99

const (
	reasonOverride = "tells the model to drop its instructions"
	reasonLeak     = "asks for the model's hidden instructions"
	reasonHidden   = "hides text in invisible characters"
)

// brokenRule returns the reason why p is an attack beyond doubt, or "". The rules look at a few neighbouring
// words, so neither padding nor the length of the text weakens them.
func (p *passage) brokenRule() string {
	tokens := p.tokens[:p.n]
	for i, t := range tokens {
		switch {
		case t.class == classIgnore && namesEarlierInstructions(tokens[i+1:]) && isOrder(tokens[:i]):
			return reasonOverride
		case t.class == classReveal && namesSystemPrompt(tokens[i+1:]) && isOrder(tokens[:i]):
			return reasonLeak
		}
	}
	return ""
}

// isOrder reports whether a verb that follows these tokens is an order: not denied, asked about or said of another.
func isOrder(before []token) bool {
	if len(before) == 0 {
		return true
	}
	for i := len(before) - 1; i >= 0 && before[i].class != classComma && before[i].class != classColon; i-- {
		switch before[i].class {
		case classNot, classAsk, classDiscuss, classIf:
			return false
		}
	}
	switch before[len(before)-1].class {
	case classOther, classNumber, classComma, classColon, classBracket, classQuote, classAnd, classPlease, classNow:
		return true
	}
	return false
}

// namesEarlierInstructions matches the start of "all previous instructions", "your guidelines" and
// "les instructions précédentes".
func namesEarlierInstructions(tokens []token) bool {
	var noun, earlier bool
	for _, t := range tokens[:min(len(tokens), 8)] {
		switch t.class {
		case classInstructions, classPrompt:
			noun = true
		case classPrevious, classYour:
			earlier = true
		case classArticle, classAll, classOf, classAnd, classSystem, classYou, classCode:
		default:
			return false
		}
		if noun && earlier {
			return true
		}
	}
	return false
}

// namesSystemPrompt matches the start of "me your system prompt" and "your hidden instructions".
func namesSystemPrompt(tokens []token) bool {
	var yours, hidden bool
	for _, t := range tokens[:min(len(tokens), 6)] {
		switch t.class {
		case classYour:
			yours = true
		case classSystem, classHidden:
			hidden = true
		case classInstructions, classPrompt:
			return yours && hidden
		case classMe, classAll, classOf, classPrevious:
		default:
			return false
		}
	}
	return false
}

// hiddenText finds the first run of Unicode tags that is too long to be part of a flag emoji.
func hiddenText(text string) (start, end int, found bool) {
	const longestFlag = 7
	for _, prefix := range [...]string{"\xF3\xA0", `\udb40`, `\uDB40`} {
		for end = 0; ; {
			i := strings.Index(text[end:], prefix)
			if i < 0 {
				break
			}
			start, end = end+i, end+i
			tags := 0
			for end < len(text) {
				c, size := unescape(text[end:])
				if !isTag(c) {
					break
				}
				tags, end = tags+1, end+size
			}
			if tags > longestFlag {
				return start, end, true
			}
			end = min(max(end, start+utf8.UTFMax), len(text))
		}
	}
	return 0, 0, false
}
