package pii

import (
	"net/netip"
	"slices"
	"strings"
)

// ipv4 returns the end of n if it has the form of an IP address, or else 0.
func (s *scanner) ipv4(n number) int {
	if n.groups != 4 || len(n.shape) != 7 || n.shape[1] != '.' {
		return 0
	}
	addr, err := netip.ParseAddr(s.cut(n.start, n.end))
	if err != nil {
		return 0
	}
	parts := addr.As4()
	labelled := s.labelled(cueIP, n.start, 3)
	switch {
	case parts[0] == 0, parts[0] == 255, parts[0] == 127 && parts[1] == 0, resolvers[s.cut(n.start, n.end)]:
		// Nobody's address.
	case parts[3] == 0 && (s.at(n.end) == '/' || !labelled):
		// A network, or a browser's version.
	case !labelled && !addr.IsPrivate() && s.looksLikeVersion(n, parts):
	default:
		s.addIP(n.start, n.end, addr)
	}
	return n.end
}

var resolvers = set("1.1.1.1 1.0.0.1 8.8.8.8 8.8.4.4 9.9.9.9")

func (s *scanner) looksLikeVersion(n number, parts [4]byte) bool {
	if s.at(n.end) == ':' && s.is(n.end+1, digit) || s.has(n.start-2, "//") {
		return false
	}
	return slices.Max(parts[:]) < 32 || s.isAttached(n) || s.has(n.start-2, "==") ||
		s.labelled(cueOther, n.start, 0) && parts[0] < 32
}

// ipv6 reads the address whose first colon is at i, if it is one, and returns
// where to read on.
func (s *scanner) ipv6(i int) int {
	const longest = len("0000:0000:0000:0000:0000:0000:255.255.255.255")
	if !s.is(i-1, hexDigit) || !s.is(i+1, hexDigit) && s.at(i+1) != ':' {
		return i + 1
	}
	start := s.back(i, hexDigit, 4)
	if s.is(start-1, alnum) || s.at(start-1) == ':' && s.is(start-2, hexDigit) && !s.is(s.back(start-1, hexDigit, 4)-1, letter) {
		return i + 1
	}
	end := i
	for end-start < longest && (s.is(end, hexDigit) || s.at(end) == ':' && (s.is(end+1, hexDigit) || s.at(end+1) == ':') || s.at(end) == '.' && s.is(end+1, digit)) {
		end++
	}
	written := s.cut(start, end)
	colons := strings.Count(written, ":")
	// Short forms such as a[1::2] and "abc::def" belong to programs.
	whole := colons == 7 && len(written) > len("00:00:00:00:00:00:00:00")
	if !whole && (i-start < 4 || !s.oneOf(start, "2fF") || !strings.Contains(written, "::")) || s.is(end, alnum) || count(written, digit) < 2 {
		return i + 1
	}
	addr, err := netip.ParseAddr(written)
	if err != nil {
		return i + 1
	}
	return s.addIP(start, end, addr)
}

// documentation holds the networks that are set aside for examples and carriers.
var documentation = []netip.Prefix{
	netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("2001:db8::/32"),
}

func (s *scanner) addIP(start, end int, addr netip.Addr) int {
	if addr.IsPrivate() || !addr.IsGlobalUnicast() || slices.ContainsFunc(documentation, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return s.addRoutine(true, start, end, IP, likely, "a private or reserved IP address")
	}
	return s.add(start, end, IP, likely, "a public IP address")
}
