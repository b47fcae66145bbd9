package slurmstate

import (
	"regexp"
	"strings"
)

var migProfile = regexp.MustCompile(`(?i)\dg\.\d+gb`)

// IsMIG reports whether a GPU type names a MIG profile, such as 1g.10gb or a100_3g.20gb.
func IsMIG(gpuType string) bool {
	return strings.Contains(gpuType, ".") && migProfile.MatchString(gpuType)
}

// MatchGPUType reports whether someone who types word means gpuType: "a100" finds nvidia_a100_80gb_pcie, "2080ti" finds
// rtx_2080_ti and "3090" finds RTX3090, but "a10" finds neither a100 nor a10g. MIG slices are found only by their
// profile, or by "mig". The empty word finds every whole GPU.
func MatchGPUType(word, gpuType string) bool {
	switch {
	case strings.EqualFold(word, gpuType):
		return true
	case IsMIG(gpuType) && !IsMIG(word):
		return strings.EqualFold(word, "mig")
	case word == "":
		return true
	}
	word, gpuType = strings.ToLower(word), strings.ToLower(gpuType)
	for rest := gpuType; rest != ""; rest = afterPart(rest) {
		if opensWith(rest, word) {
			return true
		}
	}
	// Sites also leave out the brand that people say: rtx3090 for 3090.
	bare := afterBrand(word)
	return bare != word && bare != "" && afterBrand(gpuType) == gpuType && opensWith(gpuType, bare)
}

const typeSeparators = "_-: "

// Names are written together as often as apart, so a part also ends after a brand and before a variant.
var (
	gpuBrands  = []string{"nvidia", "geforce", "tesla", "quadro", "titan", "rtx", "gtx", "amd", "radeon", "instinct"}
	gpuVariant = regexp.MustCompile(`^(ti|super|ada|sxm|pcie|nvl)`)
)

var gpuModel = regexp.MustCompile(`^(?:(?:[abhklmptv]|g[bh]|mi)\d{1,4}[a-z]?|(?:rtx|gtx|titan|quadro|tesla)\w*|[1-5]0[6-9]0(?:ti)?)(?:[_-]\w+)?$`)

// LooksLikeGPUModel reports whether a word is shaped as makers name their GPUs: b200, mi300x, rtx4090.
func LooksLikeGPUModel(word string) bool { return gpuModel.MatchString(strings.ToLower(word)) }

func afterBrand(name string) string {
	for _, brand := range gpuBrands {
		if rest, found := strings.CutPrefix(name, brand); found {
			return strings.TrimLeft(rest, typeSeparators)
		}
	}
	return name
}

func afterPart(name string) string {
	if rest := afterBrand(name); rest != name {
		return rest
	}
	if at := strings.IndexAny(name, typeSeparators); at >= 0 {
		return name[at+1:]
	}
	return ""
}

// opensWith reports whether the name starts with the word's letters and digits, and a part of it ends there.
func opensWith(name, word string) bool {
	matched := false
	for i := range len(word) {
		if strings.IndexByte(typeSeparators, word[i]) >= 0 {
			continue
		}
		if name = strings.TrimLeft(name, typeSeparators); name == "" || name[0] != word[i] {
			return false
		}
		name, matched = name[1:], true
	}
	return matched && (name == "" || strings.IndexByte(typeSeparators, name[0]) >= 0 || afterBrand(word) == "" || gpuVariant.MatchString(name))
}
