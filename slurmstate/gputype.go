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

// MatchGPUType reports whether someone who types word means gpuType: "a100" finds nvidia_a100_80gb_pcie, and "a10"
// does not. MIG slices are found only by their profile, or by "mig". The empty word finds every whole GPU.
func MatchGPUType(word, gpuType string) bool {
	switch {
	case strings.EqualFold(word, gpuType):
		return true
	case IsMIG(gpuType) && !IsMIG(word):
		return strings.EqualFold(word, "mig")
	case word == "":
		return true
	}
	return strings.Contains(typeTokens(gpuType), typeTokens(word))
}

func typeTokens(name string) string {
	return "_" + strings.ReplaceAll(strings.ToLower(name), "-", "_") + "_"
}
