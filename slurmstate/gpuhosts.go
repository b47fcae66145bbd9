package slurmstate

import (
	"regexp"
	"strings"
)

// hostNames finds the node that an exporter's label names, whatever its case, domain and port.
type hostNames struct {
	// Each has nil for a name that several nodes share.
	names, addresses, shortNames map[string]*Node
}

func newHostNames(nodes []Node) hostNames {
	h := hostNames{map[string]*Node{}, map[string]*Node{}, map[string]*Node{}}
	add := func(to map[string]*Node, name string, node *Node) {
		if other, taken := to[name]; taken && other != node {
			node = nil
		}
		to[name] = node
	}
	for i := range nodes {
		node := &nodes[i]
		add(h.names, bareHost(node.Name), node)
		add(h.addresses, bareHost(node.Address), node)
		for _, name := range []string{bareHost(node.Name), bareHost(node.Address)} {
			if short, domain := splitHost(name); domain != "" {
				add(h.shortNames, short, node)
			}
		}
	}
	return h
}

var hostAndPort = regexp.MustCompile(`^(?:\[(.*)\]|([^:]*)):\d+$`)

func bareHost(label string) string {
	if found := hostAndPort.FindStringSubmatch(label); found != nil {
		label = found[1] + found[2]
	}
	return strings.TrimSuffix(strings.ToLower(label), ".")
}

// splitHost leaves an address whole.
func splitHost(host string) (short, domain string) {
	if strings.Trim(host, "0123456789.") == "" {
		return host, ""
	}
	short, domain, _ = strings.Cut(host, ".")
	return short, domain
}

// find returns nil unless exactly one node is meant. It also gives the label's domain, as two machines can differ in that alone.
func (h hostNames) find(label string) (_ *Node, domain string) {
	host := bareHost(label)
	if host == "" {
		return nil, ""
	}
	if _, domain = splitHost(host); domain == "" {
		for _, known := range []map[string]*Node{h.names, h.addresses, h.shortNames} {
			if node, found := known[host]; found {
				return node, ""
			}
		}
		return nil, ""
	}
	for {
		if node, found := h.names[host]; found {
			return node, domain
		}
		if node, found := h.addresses[host]; found {
			return node, domain
		}
		dot := strings.LastIndexByte(host, '.')
		if dot <= 0 {
			return nil, ""
		}
		host = host[:dot]
	}
}
