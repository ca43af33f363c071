-- Errors and warnings, from language servers and from any other source of `vim.diagnostic`.
local servers = require('kognisant.knowledge.servers')

local M = {}

local PULL, PULL_MS, FIRST_CHECK_MS, FRESH_MS = 'textDocument/diagnostic', 500, 3000, 10000
local SEVERITIES = { [vim.diagnostic.severity.ERROR] = 'error', [vim.diagnostic.severity.WARN] = 'warning' }

---The state of each project's buffers at the last pull, and its time.
---@type table<string, { state: string, time: integer }>
local pulls = {}

---Neovim pulls diagnostics only for a buffer that is in view and has itself changed.
---@param project kognisant.Project
---@param bufs integer[]
---@param ms integer
local function pull(project, bufs, ms)
  local state = vim.inspect(vim.tbl_map(function(buf)
    return { buf, vim.b[buf].changedtick, #servers.of(buf) }
  end, bufs))
  local last = pulls[project.root]
  if ms == PULL_MS and last and last.state == state and vim.uv.now() - last.time < FRESH_MS then
    return
  end
  pulls[project.root] = { state = state, time = vim.uv.now() }
  local unanswered = 0
  for _, buf in ipairs(bufs) do
    for _, client in ipairs(servers.of(buf, PULL)) do
      -- Without the identifier, Neovim would keep these beside the ones that it pulled itself.
      ---@diagnostic disable-next-line: invisible
      local registered = vim.tbl_get(client.registrations, PULL, 1, 'registerOptions', 'identifier')
      local identifier = registered or vim.tbl_get(client.server_capabilities, 'diagnosticProvider', 'identifier')
      unanswered = unanswered + 1
      client:request(PULL, { identifier = identifier, textDocument = { uri = vim.uri_from_bufnr(buf) } }, function(...)
        unanswered = unanswered - 1
        if vim.api.nvim_buf_is_loaded(buf) then
          local handle = client.handlers[PULL] or vim.lsp.handlers[PULL]
          handle(...)
          vim.b[buf].kognisant_pulled = true
        end
      end, buf)
    end
  end
  servers.wait(ms, function()
    return unanswered == 0
  end)
end

---@param buf integer
---@return boolean
local function has_been_checked(buf)
  return vim.api.nvim_buf_is_loaded(buf)
    and (#servers.of(buf, PULL) == 0 or vim.b[buf].kognisant_pulled or vim.fn.getbufinfo(buf)[1].lastused > 0)
end

---@param project kognisant.Project
---@param ms? integer How long to wait for servers that have to be asked.
---@return table
function M.of_project(project, ms)
  local served = vim.tbl_filter(function(buf)
    return project:holds(buf) and #servers.of(buf) > 0
  end, vim.api.nvim_list_bufs())
  pull(project, served, ms or PULL_MS)
  local checked = vim.tbl_map(vim.uri_from_bufnr, vim.tbl_filter(has_been_checked, served))
  local answer = { outcome = 'answered', diagnostics = {}, checked = checked }
  for _, each in ipairs(vim.diagnostic.get()) do
    if SEVERITIES[each.severity] and vim.api.nvim_buf_is_valid(each.bufnr) then
      table.insert(answer.diagnostics, {
        uri = vim.uri_from_bufnr(each.bufnr),
        line = math.max(each.lnum, 0),
        severity = SEVERITIES[each.severity],
        message = each.message,
        code = tostring(each.code or ''),
      })
    end
  end
  return answer
end

---@param project kognisant.Project
---@param buf integer
---@param is_fresh boolean It has only just been loaded.
---@return table
function M.with_file(project, buf, is_fresh)
  if #vim.diagnostic.get(buf) == 0 and #servers.started(buf) == 0 then
    return { outcome = 'noServer' }
  end
  if is_fresh and #servers.of(buf, PULL) == 0 then
    servers.wait(FIRST_CHECK_MS, function()
      return #vim.diagnostic.get(buf) > 0
    end)
  end
  vim.b[buf].kognisant_pulled = nil
  local answer = M.of_project(project, FIRST_CHECK_MS)
  local is_stalled = #servers.of(buf, PULL) > 0 and not vim.b[buf].kognisant_pulled
  return is_stalled and #vim.diagnostic.get(buf) == 0 and { outcome = 'timedOut' } or answer
end

return M
