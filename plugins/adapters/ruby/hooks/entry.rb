# frozen_string_literal: true

# The one file that RUBYOPT names. It outlasts the run and any user can read it, since Ruby dies of a file that it
# cannot load. It does nothing unless the run's own hooks can work here. Every Ruby must parse it.
begin
  scratch = ENV["GLASSBOX_SCRATCH"]
  is_fit = defined?(RUBY_ENGINE) && RUBY_ENGINE == "ruby" && (RUBY_VERSION.split(".").map(&:to_i) <=> [2, 7]) >= 0
  # Another user may have made a folder in the place of one that is gone.
  if is_fit && scratch && File.lstat(scratch).directory? && File.lstat(scratch).owned?
    source = File.binread("#{scratch}/adapters/ruby/hooks/main.rb").force_encoding("UTF-8")
    # In a module without a name, the hooks add no constant to the program.
    Module.new.module_eval(source, "<internal:glassbox/main>")
  end
rescue StandardError, ScriptError
  # The command runs as it would have.
end
