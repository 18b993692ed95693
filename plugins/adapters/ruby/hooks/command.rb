# frozen_string_literal: true

# The words that start this process's runner again, without its choice of tests.
module Command
  # Those that a single example needs too.
  RSPEC_OPTIONS = %w[-I -r --require -O --options --default-path].freeze

  class << self
    def rspec(arguments)
      options = arguments.select.with_index do |word, at|
        RSPEC_OPTIONS.include?(word.split("=").first) || word.start_with?("-I", "-r") ||
          (at.positive? && RSPEC_OPTIONS.include?(arguments[at - 1]))
      end
      [*(binstub("rspec") || [*bundler, "rspec"]), *include_options, *options]
    end

    def minitest
      rails = binstub("rails")
      return [*rails, "test"] if rails

      # Minitest's own Rake task loads the runner for its files.
      [*bundler, "ruby", *include_options, *("-rminitest/autorun" if $0 == "-e")]
    end

    private

    def binstub(name)
      ["bin/#{name}"] if HOOKS[:Failure].path($0) == "#{FOLDER}/bin/#{name}"
    end

    def bundler
      ENV.key?("BUNDLE_BIN_PATH") ? %w[bundle exec] : []
    end

    # Ruby marks the folders that it searches by default.
    def include_options
      given = LOAD_PATH.reject { |folder| folder.instance_variable_defined?(:@gem_prelude_index) }
      folders = given.map { |folder| "#{HOOKS[:Failure].path(folder)}/" }.grep_v(HOOKS[:Failure]::LIBRARY)
      folders.uniq.map { |folder| "-I#{folder == "#{FOLDER}/" ? '.' : folder.delete_prefix("#{FOLDER}/").chomp('/')}" }
    end
  end
end
