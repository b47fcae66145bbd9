package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
)

const gpuMemoryKey = "gpu_memory"

var (
	typeAndSize = regexp.MustCompile(`^([\w.-]+)\s*[:=]\s*(.*)$`)
	gpuSize     = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?([mg])(?:i?b)?$`)
)

// readGPUMemory reads {a100: 80G}, which a variable holds as "a100: 80G, v100: 32G".
func readGPUMemory(s section) map[string]slurmstate.MiB {
	var sizes map[string]slurmstate.MiB
	list(s, gpuMemoryKey, func(text string) (string, error) {
		pair := typeAndSize.FindStringSubmatch(text)
		if pair == nil {
			return "", fmt.Errorf("%s is not a GPU type and its memory; write them like {a100: 80G, v100: 32G}", quoted(text))
		}
		gpuType := strings.ToLower(pair[1])
		size, err := gpuMemory(pair[2])
		switch {
		case err != nil:
			return "", fmt.Errorf("%s: %w", quoted(gpuType), err)
		case sizes[gpuType] > 0:
			return "", fmt.Errorf("%s is given twice; keep one. Sizes that differ within a type need a feature on the nodes, such as vram80", quoted(gpuType))
		case sizes == nil:
			sizes = map[string]slurmstate.MiB{}
		}
		sizes[gpuType] = size
		return gpuType, nil
	})
	return sizes
}

func gpuMemory(text string) (slurmstate.MiB, error) {
	const least, most = 1 << 10, 1 << 20
	parts := gpuSize.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%s is not an amount of memory; write one GPU's with its unit, like 80G", quoted(text))
	}
	size, _ := strconv.ParseFloat(parts[1], 64) // the pattern lets only numbers through
	if strings.EqualFold(parts[2], "g") {
		size *= 1 << 10
	}
	if size < least || size > most {
		return 0, fmt.Errorf("no GPU has %s; write one GPU's memory, from 1G to 1024G", quoted(text))
	}
	return slurmstate.MiB(math.Round(size)), nil
}
