-- The chat's entry points.
local Chat = require('kognisant.chat.session')
local projects = require('kognisant.projects')

local M = {}

---@param project kognisant.Project
---@return kognisant.Chat
function M.of(project)
  local earlier = project.chat
  if earlier and earlier:has_its_buffers() then
    return earlier
  end
  local chat = Chat.new(project)
  project.chat = chat
  if earlier then -- The user deleted one of its buffers.
    vim.tbl_map(require('kognisant.ui.windows').wipe, { earlier.page.buf, earlier.panel.prompt })
    chat:resume(earlier.session_id)
  end
  return chat
end

---@param message? string
---@param lines? kognisant.LineRange
function M.open(message, lines)
  local place = require('kognisant.inline.place').here(lines)
  local project = projects.started()
  if not project then
    return
  end
  local chat = M.of(project)
  chat.selection = place.is_selection and project:holds(place.buf) and place or nil
  if place.is_selection and not chat.selection then
    table.insert(chat.attachments, require('kognisant.chat.attachments').of_selection(place))
  end
  if message then
    chat:send(message)
  else
    chat.panel:focus()
  end
end

function M.toggle()
  local chat = projects.current().chat
  if chat and chat.panel:is_open() then
    chat.panel:close()
  else
    M.open()
  end
end

function M.new_session()
  M.of(projects.current()):resume(require('kognisant.turns').new_id())
  M.open()
end

---@param path? string Without it, the clipboard's.
function M.attach_image(path)
  local image, project = require('kognisant.chat.attachments').image(path), projects.started()
  if image and project then
    table.insert(M.of(project).images, image)
    M.of(project).panel:focus()
  end
end

return M
