package guard

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"osr/guard/internal/pii"
	"osr/guard/internal/plain"
)

// An allowList holds the values that a team has declared harmless.
type allowList struct {
	values   map[string]bool
	networks []netip.Prefix
	domains  []string
}

func newAllowList(values, domains []string) (allowList, error) {
	list := allowList{values: map[string]bool{}}
	var errs []error
	for i, value := range values {
		if network, err := netip.ParsePrefix(value); err == nil {
			list.networks = append(list.networks, network)
			continue
		}
		key := canonical(plain.Read(value).Content)
		if key == "" {
			errs = append(errs, fmt.Errorf("allowed value %d has no letter or digit; remove it", i+1))
		}
		list.values[key] = true
	}
	for _, domain := range domains {
		name := strings.ToLower(strings.TrimLeft(domain, "*.@"))
		if name == "" || strings.ContainsAny(name, "@/:* ") {
			errs = append(errs, fmt.Errorf("allowed domain %q is not a domain; write it like example.com", domain))
		}
		list.domains = append(list.domains, name)
	}
	return list, errors.Join(errs...)
}

func (l allowList) has(t Type, value string) bool {
	if len(l.values) > 0 && l.values[canonical(value)] {
		return true
	}
	switch {
	case t == pii.IP && len(l.networks) > 0:
		addr, err := netip.ParseAddr(value)
		return err == nil && slices.ContainsFunc(l.networks, func(n netip.Prefix) bool { return n.Contains(addr) })
	case t == pii.Email && len(l.domains) > 0:
		host := "." + strings.ToLower(value[strings.LastIndexByte(value, '@')+1:])
		return slices.ContainsFunc(l.domains, func(d string) bool { return strings.HasSuffix(host, "."+d) })
	}
	return false
}

// canonical drops the case and punctuation of a value, except in e-mail and IP
// addresses, where a moved dot makes another address.
func canonical(value string) string {
	value = strings.ToLower(strings.TrimSpace(value))
	if _, err := netip.ParseAddr(value); err == nil || strings.Contains(value, "@") {
		return value
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, value)
}
