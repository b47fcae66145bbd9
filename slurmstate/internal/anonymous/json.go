package anonymous

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// jsonRules is looked up by a value's path, and then by its last key alone. Other strings are emptied.
var jsonRules = rules(`
	nodes.name partitions.name jobs.job_resources.nodes.allocation.name release cluster type data_parser accounting_storage

	architecture state state_flags features active_features partitions gres gres_used tres tres_used version slurmd_version
	specialized_cpus gpu_spec topology

	flags nodes configured qos allowed_qos denied_qos partitions.qos.allowed partitions.qos.deny assigned exclusive
	oversubscribe preempt_mode preemption_mode partitions.defaults.job partition node_list node core licenses
	allowed_allocation allowed_allocation_nodes select_type

	job_state array_task_string het_job_id_set dependency required_nodes excluded_nodes scheduled_nodes shared gres_detail
	tres_req_str tres_alloc_str tres_per_job tres_per_node tres_per_socket tres_per_task nodename list status

	billing_weights LicenseName qos.name QOS.name`,
	map[string]rule{
		"owner": replaceEach(user), "reason_set_by_user": replace(user), "user_name": replace(user),
		"mcs_label": replace(group), "users": replaceEach(user),
		"group_name": replace(group), "groups": replaceEach(group), "allowed_groups": replaceEach(group),
		"partitions.groups.allowed": replaceEach(group),
		"account":                   replace(account), "accounts": replaceEach(account),
		"allowed_accounts": replaceEach(account), "denied_accounts": replaceEach(account),
		"partitions.accounts.allowed": replaceEach(account), "partitions.accounts.deny": replaceEach(account),
		"reservations.name": replace(reservation), "resv_name": replace(reservation), "reservation": replace(reservation),
		"associations.user": replace(user), "parent_account": replace(account), "shares.shares.parent": replace(account),
		"jobs.name": replace(jobName), "nodes.reason": replace(nodeReason),
		"state_reason": (*Names).jobReason, "state_description": (*Names).jobReason,
	})

// JSON rewrites a reply of slurmrestd's.
func (n *Names) JSON(data []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var document any
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	return json.MarshalIndent(n.value("", document), "", " ")
}

func (n *Names) value(path string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		n.object(path, value)
	case []any:
		for i := range value {
			value[i] = n.value(path, value[i])
		}
	case string:
		return n.text(path, value)
	}
	return value
}

func (n *Names) object(path string, object map[string]any) {
	if id, ok := object["user_id"].(json.Number); ok && object["user_name"] == "" {
		object["user_name"] = id.String()
	}
	// A share is a user's or an account's, and a TRES has its name beside its figure.
	name, isNamed := object["name"].(string)
	switch kinds, _ := object["type"].([]any); {
	case !isNamed:
	case path == "shares.shares" && slices.Contains(kinds, any("USER")):
		defer func() { object["name"] = n.one(user, name) }()
	case path == "shares.shares":
		defer func() { object["name"] = n.one(account, name) }()
	case strings.Contains(path, ".tres."):
		defer func() { object["name"] = name }()
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		isSetting := path == "slurm_conf" || path == "slurm_conf_meta"
		if key == "user_id" || key == "group_id" || key == "association_id" || isSetting && settingRules[key] == nil {
			delete(object, key)
		} else {
			object[key] = n.value(strings.TrimPrefix(path+"."+key, "."), object[key])
		}
	}
}

func (n *Names) text(path, value string) string {
	if change := settingRules[strings.TrimPrefix(path, "slurm_conf.")]; change != nil {
		return change(n, value)
	}
	for _, key := range []string{path, path[strings.LastIndexByte(path, '.')+1:]} {
		if change := jsonRules[key]; change != nil {
			return change(n, value)
		}
	}
	// Up to v0.0.40, a core's status is under the core's number.
	if strings.HasPrefix(path, "jobs.job_resources.allocated_nodes.") {
		return value
	}
	return ""
}
