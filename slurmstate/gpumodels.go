package slurmstate

import (
	"regexp"
	"strings"
)

// gpuModels gives the least and the greatest memory with which each model is sold, in GiB. A card that Slurm may count
// as one GPU or as two, such as the K80 or the MI250, has both figures.
var gpuModels = map[string][2]MiB{
	"k20": {5, 5}, "k40": {12, 12}, "k80": {12, 24}, "m40": {12, 24}, "p4": {8, 8}, "p40": {24, 24}, "p100": {12, 16},
	"v100": {16, 32}, "v100s": {32, 32}, "t4": {16, 16},
	"a2": {16, 16}, "a10": {24, 24}, "a10g": {24, 24}, "a30": {24, 24}, "a40": {48, 48}, "a100": {40, 80}, "a800": {40, 80},
	"l4": {24, 24}, "l20": {48, 48}, "l40": {48, 48}, "l40s": {48, 48},
	"h100": {80, 96}, "h800": {80, 94}, "h200": {141, 144}, "gh200": {96, 144}, "b200": {180, 192},
	"a4000": {16, 16}, "a4500": {20, 20}, "a5000": {24, 24}, "a5500": {24, 24}, "a6000": {48, 48},
	"rtx5000": {16, 32}, "rtx6000": {24, 96}, "rtx8000": {48, 48}, "5000ada": {32, 32}, "6000ada": {48, 48},
	"1080": {8, 11}, "1080ti": {11, 11}, "2080": {8, 11}, "2080ti": {11, 11}, "3080": {10, 12}, "3090": {24, 24},
	"4080": {16, 16}, "4090": {24, 24}, "5090": {32, 32}, "titanrtx": {24, 24}, "titanxp": {12, 12}, "titanx": {12, 12},
	"mi50": {16, 32}, "mi100": {32, 32}, "mi210": {64, 64}, "mi250": {64, 128}, "mi250x": {64, 128},
	"mi300a": {128, 128}, "mi300x": {192, 192},
}

func isTypeSeparator(r rune) bool { return strings.ContainsRune(typeSeparators, r) }

// joinedSize is a model with its size and nothing between, as in a10080gb.
var joinedSize = regexp.MustCompile(`^([ahpv]100)(\d\d(?:g|gb))$`)

// gpuModelIn finds the model in a name in lower case, and returns the rest of the name too. Of several, the longest
// wins, and then the first by name: rtx_6000_ada is no rtx6000.
func gpuModelIn(name string) (model string, size GPUSize, rest string) {
	name = joinedSize.ReplaceAllString(name, "${1}_$2")
	for known := range gpuModels {
		better := len(known) > len(model) || len(known) == len(model) && known < model
		if better && MatchGPUType(known, name) && (afterBrand(known) == known || strings.Contains(name, known[:3])) {
			model = known
		}
	}
	if model == "" {
		return "", GPUSize{}, name
	}
	bounds := gpuModels[model]
	letters := strings.Join(strings.Split(model, ""), "[_: -]*")
	return model, GPUSize{bounds[0] << 10, bounds[1] << 10}, regexp.MustCompile(letters).ReplaceAllString(name, "_")
}
