-- Proposals that a pipeline drafted. Nobody asked for them, so they take no key and move no line until reviewed.
local Project = require('kognisant.project')
local text = require('kognisant.ui.text')

require('kognisant.ui.highlights')

local M = {}

local namespace = vim.api.nvim_create_namespace('kognisant.background')

---By session, since a proposal comes again whenever typing moves it.
---@type table<string, true>
local announced = {}

---@type table<integer, true>
local marked = {}

---@param project kognisant.Project
---@return kognisant.Proposal[]
function M.waiting(project)
  return vim.tbl_filter(function(proposal)
    return proposal.pipeline ~= nil
  end, project.proposals)
end

---@param proposal kognisant.Proposal
local function announce(proposal)
  if not announced[proposal.sessionId] then
    announced[proposal.sessionId] = true
    local message = ('%s proposes: %s.\nSee :Kognisant review.'):format(proposal.pipeline, proposal.line)
    require('kognisant.ui.notify').info(message)
  end
end

---@param proposal kognisant.Proposal
---@param buffers table<string, integer> By path.
local function mark(proposal, buffers)
  local label = { { (' ◆ %s · :Kognisant review'):format(text.one_line(proposal.pipeline)), 'KognisantMuted' } }
  for _, file in ipairs(proposal.files) do
    local buf = buffers[Project.path_of(file.uri)]
    for _, hunk in ipairs(buf and file.hunks or {}) do
      local row = math.min(hunk.startLine, vim.api.nvim_buf_line_count(buf) - 1)
      vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, { virt_text = label, hl_mode = 'combine' })
      marked[buf] = true
    end
  end
end

function M.refresh()
  local buffers = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if marked[buf] then
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    end
    local path = Project.file_of(buf)
    if path and not require('kognisant.review').active() then
      buffers[path] = buf
    end
  end
  marked = {}
  for _, project in pairs(require('kognisant.projects').by_root) do
    for _, proposal in ipairs(M.waiting(project)) do
      announce(proposal)
      mark(proposal, buffers)
    end
  end
end

return M
