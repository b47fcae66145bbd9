// Package scorer learns from examples how likely each of a few classes is, given a message's features. It is
// multinomial logistic regression, and the same examples always give the same weights.
package scorer

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Feature is something that a message has or lacks.
type Feature uint64

// Of names a feature by its parts' FNV-1a hash, which spares making a string of them.
func Of(parts ...string) Feature {
	const offset, prime = 14695981039346656037, 1099511628211
	hash := Feature(offset)
	for _, part := range parts {
		for i := range len(part) {
			hash = (hash ^ Feature(part[i])) * prime
		}
		hash *= prime
	}
	return hash
}

// Example is the features of one sentence, and its class, from 0.
type Example struct {
	Features []Feature
	Class    int
}

// Scorer is immutable.
type Scorer struct {
	classes int
	// rows gives the place in weights of a feature's weight for each class.
	rows    map[Feature]int
	weights []float32
}

// These were chosen by cross-validation on the examples.
const (
	passes = 7
	// averaged is how many of the last passes make the weights, so that the order of the examples matters less.
	averaged = 4
	rate     = 0.25
	// dropout hides this share of an example's features on each pass, so that no class leans on a single word.
	dropout = 0.35
	// negligible is the error below which a weight is left alone, which saves most of the work.
	negligible = 0.01
)

// Learn fits the weights. A feature that only one example has is left out.
func Learn(examples []Example, classes int) *Scorer {
	s := &Scorer{classes: classes, rows: map[Feature]int{}}
	seen := map[Feature]bool{}
	for _, example := range examples {
		for _, feature := range example.Features {
			if _, has := s.rows[feature]; seen[feature] && !has {
				s.rows[feature] = len(s.rows) * classes
			}
			seen[feature] = true
		}
	}
	s.weights = make([]float32, len(s.rows)*classes)
	rows := make([][]int, len(examples))
	for i, example := range examples {
		rows[i] = s.rowsOf(example.Features)
	}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // it must repeat
	squares, chances := make([]float32, len(s.weights)), make([]float64, classes)
	var kept []int
	mean := make([]float32, len(s.weights))
	for pass := range passes {
		for _, i := range random.Perm(len(examples)) {
			kept = slices.DeleteFunc(append(kept[:0], rows[i]...), func(int) bool { return random.Float64() < dropout })
			s.fill(chances, kept, weightOfEach(len(rows[i])))
			chances[examples[i].Class]--
			s.descend(kept, chances, squares, weightOfEach(len(rows[i])))
		}
		for i := 0; pass >= passes-averaged && i < len(mean); i++ {
			mean[i] += s.weights[i] / averaged
		}
	}
	s.weights = mean
	return s
}

// descend takes one step of AdaGrad, under which a rare feature learns as fast as a common one.
func (s *Scorer) descend(rows []int, errs []float64, squares []float32, each float64) {
	for class, err := range errs {
		if math.Abs(err) < negligible {
			continue
		}
		err *= each
		for _, row := range rows {
			squares[row+class] += float32(err * err)
			s.weights[row+class] -= float32(rate * err / math.Sqrt(float64(squares[row+class])+0.1))
		}
	}
}

func (s *Scorer) rowsOf(features []Feature) []int {
	rows := make([]int, 0, len(features))
	for _, feature := range features {
		if row, has := s.rows[feature]; has {
			rows = append(rows, row)
		}
	}
	return rows
}

// Score gives each class its chance. They add up to 1.
func (s *Scorer) Score(features []Feature) []float64 {
	chances := make([]float64, s.classes)
	rows := s.rowsOf(features)
	s.fill(chances, rows, (1-dropout)*weightOfEach(len(rows)))
	return chances
}

func (s *Scorer) fill(chances []float64, rows []int, scale float64) {
	clear(chances)
	for _, row := range rows {
		for class, weight := range s.weights[row : row+s.classes] {
			chances[class] += float64(weight)
		}
	}
	greatest, total := slices.Max(chances), 0.0
	for class, sum := range chances {
		chances[class] = math.Exp((sum - greatest) * scale)
		total += chances[class]
	}
	for class := range chances {
		chances[class] /= total
	}
}

// weightOfEach lets the few features of a short message say as much as the many of a long one.
func weightOfEach(features int) float64 {
	const usual = 40
	return math.Sqrt(usual / float64(max(1, features)))
}
