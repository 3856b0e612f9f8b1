package pii

import "bytes"

// testCards are numbers that payment providers publish for tests.
var testCards = set(`4111111111111111 4242424242424242 4012888888881881 4000056655665556 5555555555554444
	5105105105105100 378282246310005 371449635398431 6011111111111117 3530111333300000 30569309025904`)

// card recognises a payment card without its label.
func (s *scanner) card(n number) int {
	if len(n.digits) < 13 || !isIssued(n.digits) {
		return 0
	}
	switch string(n.shape) {
	case "4 4 4 4", "4-4-4-4", "4.4.4.4", "4 6 5", "4-6-5", "4 6 4", "4-6-4", "4 4 4 3", "4 4 4 4 3", "4-4-4-4-3":
	default:
		if n.groups > 1 && (n.groups != len(n.digits) || !s.labelled(cueCard, n.start, furthestLabel)) {
			return 0
		}
	}
	valid, routine := luhn(n.digits), testCards[string(n.digits)]
	// A row of four-digit numbers passes the checksum one time in ten.
	inRow := s.at(n.start-1) == ' ' && s.back(n.start-1, digit, 5) == n.start-5 || s.at(n.end) == ' ' && s.skipUpTo(n.end+1, digit, 5) == n.end+5
	switch {
	case valid && s.labelled(cueCard, n.start, furthestLabel):
		return s.addRoutine(routine, n.start, n.end, Card, proven, "a number labelled as a card, with a valid checksum")
	case inRow && n.shape[len(n.shape)-1] == '4' && bytes.Contains(n.shape, []byte(" ")), s.isAttached(n):
		return 0
	case valid && n.groups == 4 || valid && n.groups == 3:
		return s.addRoutine(routine, n.start, n.end, Card, proven, "a card number with a valid checksum")
	case s.labelled(cueOther, n.start, 0) || s.labelled(cueID, n.start, 0) || s.labelled(cueBank, n.start, 0):
		return 0
	case valid:
		return s.addRoutine(routine, n.start, n.end, Card, likely, "a card number with a valid checksum")
	case n.groups == 4 && n.digits[0] > '2' && bytes.Count(n.digits, []byte("00")) < 4 && !s.labelled(cueOther, n.start, 4) && !s.labelled(cueCard, n.start, furthestLabel):
		return s.add(n.start, n.end, Card, plausible, "the form of a card number, perhaps mistyped")
	}
	return 0
}

// isIssued reports whether a card network uses this prefix with this length.
func isIssued(digits []byte) bool {
	size, prefix := len(digits), value(digits[:2])
	switch {
	case prefix == 34, prefix == 37:
		return size == 15
	case prefix == 30, prefix == 36, prefix == 38:
		return size == 14 || size == 16
	case prefix/10 == 4:
		return size == 13 || size == 16 || size == 19
	case prefix == 35, prefix >= 22 && prefix <= 27, prefix >= 50 && prefix <= 58:
		return size == 16
	case prefix >= 60 && prefix <= 67:
		return size == 16 || size == 19
	}
	return false
}

func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// ibanLengths lists the countries that have IBANs of each length.
var ibanLengths = func() map[string]int {
	lengths := map[string]int{}
	for length, countries := range map[int]string{
		15: "NO", 16: "BE", 18: "DK FI FO GL NL", 19: "MK SI", 20: "AT BA EE KZ LT LU XK", 21: "CH HR LI LV",
		22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ", 24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "PT", 26: "IS TR",
		27: "FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HU LB PL SV", 29: "BR EG PS QA UA", 30: "JO KW MU", 31: "MT",
	} {
		for country := range set(countries) {
			lengths[country] = length
		}
	}
	return lengths
}()

// iban returns the end of the IBAN at start, or 0.
func (s *scanner) iban(start int) int {
	if !s.is(start, letter) || !s.is(start+1, letter) || !s.is(start+2, digit) || !s.is(start+3, digit) {
		return 0
	}
	length := ibanLengths[string([]byte{s.at(start) &^ 0x20, s.at(start+1) &^ 0x20})]
	if length == 0 {
		return 0
	}
	const longest = 34
	var buffer [longest]byte
	chars, end := buffer[:0], start
	for i := start; len(chars) < length; i = end + 1 {
		next := s.skipUpTo(i, alnum, longest+1)
		group := s.cut(i, next)
		isWord := count(group, digit) == 0 && (len(chars) > 4 || len(group) != 4)
		if isWord || len(chars)+len(group) > longest {
			break
		}
		chars, end = append(chars, group...), next
		if !s.oneOf(end, " -") {
			break
		}
	}
	switch size := len(chars); {
	case size == length && ibanChecksum(chars):
		return s.add(start, end, IBAN, proven, "an IBAN with a valid checksum")
	case size >= 12 && s.labelled(cueBank, start, 5):
		return s.add(start, end, IBAN, certain, "labelled as a bank account, in the form of an IBAN")
	case size >= max(length-2, 15) && size <= length+1 && count(string(chars), lower) == 0 && count(string(chars), digit) >= size-7:
		return s.add(start, end, IBAN, likely, "the form of an IBAN, perhaps mistyped")
	}
	return 0
}

func ibanChecksum(chars []byte) bool {
	remainder := 0
	for i := range chars {
		if c := chars[(i+4)%len(chars)]; c <= '9' {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	return remainder == 1
}

// value returns the number that at most 18 digits spell.
func value[T string | []byte](digits T) (n int64) {
	for i := range len(digits) {
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}
