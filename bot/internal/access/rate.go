package access

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"slurmbot/bot/internal/chat"
)

// allowances holds a token bucket for each user who has asked lately.
type allowances struct {
	mu      sync.Mutex
	buckets map[chat.User]*rate.Limiter
	swept   time.Time
}

// spend takes one token, if the user has one. With perMinute 0 there is no limit.
func (a *allowances) spend(user chat.User, perMinute int, now time.Time) bool {
	if perMinute == 0 {
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Sub(a.swept) > time.Minute {
		// A full bucket is as good as none.
		maps.DeleteFunc(a.buckets, func(_ chat.User, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
		a.swept = now
	}
	if a.buckets == nil {
		a.buckets = map[chat.User]*rate.Limiter{}
	}
	bucket := a.buckets[user]
	if bucket == nil || bucket.Burst() != perMinute {
		bucket = rate.NewLimiter(rate.Every(time.Minute/time.Duration(perMinute)), perMinute)
		a.buckets[user] = bucket
	}
	return bucket.AllowN(now, 1)
}
