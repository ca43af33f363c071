-- The inspector's page, in the user's browser.
local notify = require('kognisant.ui.notify')

local M = {}

function M.open()
  local project = require('kognisant.projects').current()
  project.connection:ask('kognisant/inspector', {}, function(inspector)
    if select(2, vim.ui.open(inspector.url)) then
      -- Nothing here opens a browser, and the transcript is where an address can be copied from.
      require('kognisant.chat').of(project):send('/inspector')
    else
      notify.info('The inspector opens in your browser.\n:Kognisant /inspector shows its address.')
    end
  end)
end

return M
