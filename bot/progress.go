package bot

import (
	"time"

	"github.com/schollz/progressbar/v3"
)

// newProgress draws a bar on standard error, so that standard output stays the result alone.
func newProgress(console Console, doing string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, progressbar.OptionSetWriter(console.Err), progressbar.OptionSetDescription(doing),
		progressbar.OptionShowCount(), progressbar.OptionSetWidth(20), progressbar.OptionThrottle(200*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
}
