package condition

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
)

// A share is kept in millionths, so that comparing it takes no rounding.
const (
	whole      = 1_000_000
	onePercent = whole / 100
)

// Share bounds a count by a part of all that are in scope.
type Share struct {
	Millionths int
	// Strict leaves out the bound itself: it is > or <.
	Strict bool
}

func (s Share) String() string {
	return strconv.FormatFloat(float64(s.Millionths)/onePercent, 'f', -1, 64) + "%"
}

// of returns the least count of total that is within the bound or, for an upper bound, the greatest.
func (s Share) of(total int, atMost bool) int {
	parts := int64(s.Millionths) * int64(total)
	floor, ceiling := int(parts/whole), int((parts+whole-1)/whole)
	switch {
	case atMost && s.Strict:
		return ceiling - 1
	case atMost:
		return floor
	case s.Strict:
		return floor + 1
	}
	return ceiling
}

// bounds returns the figure at which a condition begins to hold, and the one at which it is clear. A share's margin is in
// points of percent.
func (c Condition) bounds(total, margin int) (holdsAt, clearAt int) {
	switch {
	case !c.Counted():
		return 1, 0
	case c.Share == nil && c.AtMost:
		return c.Count, c.Count + max(1, margin)
	case c.Share == nil:
		return c.Count, c.Count - max(1, margin)
	}
	holdsAt = c.Share.of(total, c.AtMost)
	if c.AtMost {
		return holdsAt, max(holdsAt+1, Share{Millionths: c.Share.Millionths + margin*onePercent}.of(total, false))
	}
	return holdsAt, min(holdsAt-1, Share{Millionths: c.Share.Millionths - margin*onePercent}.of(total, true))
}

// CheckMargin says why a rule on the condition cannot have that margin.
func (c Condition) CheckMargin(margin int) error {
	const never = "so the alert would never re-arm; lower it"
	switch {
	case margin == 0:
	case !c.Counted():
		return errors.New(strconv.Quote(c.String()) + " has no count to apply it to; use rearm, which is a time")
	case c.Share == nil && !c.AtMost && margin > c.Count:
		return fmt.Errorf("the count cannot fall %d below %d, %s", margin, c.Count, never)
	case c.Share != nil && !c.AtMost && margin > c.Share.Millionths/onePercent:
		return fmt.Errorf("the share cannot fall %d points below %s, %s", margin, c.Share, never)
	case c.Share != nil && c.AtMost && margin > (whole-c.Share.Millionths)/onePercent:
		return fmt.Errorf("the share cannot rise %d points above %s, %s", margin, c.Share, never)
	}
	return nil
}

// boundWords writes the comparison.
func (c Condition) boundWords() string {
	sign := ">"
	if c.AtMost {
		sign = "<"
	}
	switch {
	case c.Share == nil:
		return sign + "= " + strconv.Itoa(c.Count)
	case c.Share.Strict:
		return sign + " " + c.Share.String()
	}
	return sign + "= " + c.Share.String()
}

var percentage = regexp.MustCompile(`^(\d{1,6})(?:\.(\d{1,4}))?$`)

func saysPercent(t *grammar.Token) bool {
	return !t.Quoted() && (strings.HasSuffix(t.Text, "%") || strings.EqualFold(t.Text, "percent"))
}

// takeShare reads "> 12.5%" or "at least 10 percent", and reports whether the sentence has a share at all.
func takeShare(s *grammar.Sentence, c *Condition) bool {
	if s.Find(saysPercent) == nil {
		return false
	}
	var number, unit grammar.Token
	comparison := s.TakeFirst(grammar.Means(comparisons...))
	if number, unit = s.Pair(func(t *grammar.Token) bool { return percentage.MatchString(t.Text) }, func(t *grammar.Token) bool {
		return saysPercent(t) && !grammar.HasDigit(t.Text)
	}); !unit.Used {
		number = s.TakeFirst(saysPercent)
	}
	extra := s.Find(saysPercent) != nil
	digits := percentage.FindStringSubmatch(strings.TrimSuffix(number.Text, "%"))
	switch {
	case !c.Subject.shares:
		s.Fail(chat.Textf("Only used GPUs, and nodes that are down, drained or flagged, take a share such as “%.20s”. Give a count.", number.Text))
		return true
	case digits == nil || extra || decimalComma.MatchString(s.Text):
		s.Fail(chat.Textf("I cannot read that share. Write it like `> 12.5%%`, with at most four decimals."))
		return true
	}
	millionths, _ := strconv.Atoi(digits[1] + (digits[2] + "0000")[:4]) // they are digits
	c.Share = &Share{millionths, comparison.Concept == grammar.Above || comparison.Concept == grammar.Below}
	c.AtMost = comparison.Concept == grammar.Below || comparison.Concept == grammar.AtMost
	switch isFloor := c.AtMost == c.Share.Strict; { // >= and < part the figures just below the share
	case millionths > whole:
		s.Fail(chat.Textf("A share cannot be over 100%%, as %s is.", c.Share))
	case isFloor && millionths == 0, !isFloor && millionths == whole:
		s.Fail(chat.Textf("That comparison would always hold, or never."))
	}
	return true
}

var decimalComma = regexp.MustCompile(`\d,\d+\s*(%|percent)`)

// outOf writes "14 of 38" and "36.8%".
func outOf(r reading) (count, share chat.Text) {
	percent := strings.TrimSuffix(strconv.FormatFloat(100*float64(r.figure)/float64(max(1, r.total)), 'f', 1, 64), ".0")
	return chat.Textf("%d of %d", r.figure, r.total), chat.Textf("%s%%", percent)
}
