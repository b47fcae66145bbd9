package access

import "slurmbot/bot/internal/chat"

// AdminDMs returns the way to each admin.
func (g *Gate) AdminDMs() (dms []chat.Destination) {
	for _, admin := range g.policy.Load().Admins {
		dms = append(dms, chat.User{Platform: chat.Platform(admin.Platform), ID: admin.ID}.DM())
	}
	return dms
}
