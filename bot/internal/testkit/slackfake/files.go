package slackfake

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

// abandonedAfter is when an upload that was never completed stops holding up the replies around it.
const abandonedAfter = 10 * time.Second

type upload struct {
	name    string
	length  int
	data    []byte
	arrived time.Time
}

func (f *Fake) beginUpload(r *http.Request) object {
	length, _ := strconv.Atoi(r.FormValue("length"))
	if r.FormValue("filename") == "" || length <= 0 {
		return f.violation("invalid_arguments", "an upload needs a name and a length")
	}
	id := fmt.Sprintf("F%010d", f.Serial())
	f.uploads[id] = &upload{name: r.FormValue("filename"), length: length}
	return object{"ok": true, "file_id": id, "upload_url": f.Origin() + "/upload/" + id}
}

func (f *Fake) serveUpload(r *http.Request) chatfake.Canned {
	slot := f.uploads[r.PathValue("file")]
	file, _, err := r.FormFile("file")
	if err != nil || slot == nil {
		return chatfake.JSON(http.StatusBadRequest, f.violation("invalid_arguments", "an upload without a slot or a file"))
	}
	defer func() { _ = file.Close() }()
	slot.data, _ = io.ReadAll(file)
	slot.arrived = time.Now()
	return chatfake.Canned{Status: http.StatusOK, Body: fmt.Sprint("OK - ", len(slot.data))}
}

func (f *Fake) completeUpload(r *http.Request) object {
	var listed []struct{ ID, Title string }
	if json.Unmarshal([]byte(r.FormValue("files")), &listed) != nil || len(listed) == 0 {
		return f.violation("invalid_arguments", "no files to complete")
	}
	channel, thread := r.FormValue("channel_id"), r.FormValue("thread_ts")
	var files []chatfake.File
	for _, file := range listed {
		slot := f.uploads[file.ID]
		if slot == nil {
			return refusal("file_not_found")
		}
		if len(slot.data) != slot.length {
			return f.violation("invalid_arguments", "an upload of another length than was announced")
		}
		delete(f.uploads, file.ID)
		files = append(files, chatfake.File{Name: slot.name, Channel: channel, Data: slot.data})
	}
	if refused := f.barred(channel); refused != nil {
		return refused
	}
	// Slack shows files as a message of their own. They are counted with the one before, as on Discord.
	if !f.Attach(files, func(m chatfake.Message) bool {
		return f.dmOfReader[m.ID] == channel || !m.Ephemeral && !m.OnHome && m.Channel == channel && m.Thread == thread
	}) {
		f.Show("", chatfake.Message{Channel: channel, Thread: thread, Files: files, Private: isDM(channel)})
	}
	return object{"ok": true, "files": listed}
}

// waitForUploads waits for those whose bytes have arrived, as one may belong to a message that was just shown.
func (f *Fake) waitForUploads() {
	since := time.Now()
	f.Until("uploads to be completed", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, slot := range f.uploads {
			if slot.arrived.Before(since) && time.Since(slot.arrived) < abandonedAfter {
				return false
			}
		}
		return true
	})
}

// WaitPosts implements chatfake.Platform, and waits for the posts' files too.
func (f *Fake) WaitPosts(to chat.Destination, count int) []chatfake.Message {
	f.Service.WaitPosts(to, count)
	f.waitForUploads()
	return f.Posts(to)
}
